# A run skips the rows that an earlier run saw. It misses no edit of a transaction that was open across that run.

setup
{
    CREATE TABLE s AS SELECT g AS id, md5(g::text) AS v FROM generate_series(1, 3000) g;
    CREATE TABLE t AS TABLE s;
    SELECT merge_history.register('t', key => ARRAY['id']);
}

teardown { DROP TABLE s, t; }

session editor
step begin { BEGIN; }
step edit_source { UPDATE s SET v = 'edited' WHERE id = 1; INSERT INTO s VALUES (0, 'new'); DELETE FROM s WHERE id = 2; }
step edit_nested { SAVEPOINT one; UPDATE s SET v = 'nested' WHERE id = 3; RELEASE one; }
step edit_target { UPDATE t SET v = 'by hand' WHERE id = 4; DELETE FROM t WHERE id = 5; }
step commit { COMMIT; }
step rollback { ROLLBACK; }
step freeze { VACUUM (FREEZE) s, t; }

session loader
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM s; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM s; }
step run { SELECT action, key FROM merge_history.merge('t', 's') ORDER BY key; }
step end { COMMIT; }
step differences
{
    SELECT count(*) FROM ((TABLE s EXCEPT ALL SELECT id, v FROM t WHERE is_current)
        UNION ALL (SELECT id, v FROM t WHERE is_current EXCEPT ALL TABLE s)) d;
}

permutation run begin edit_source edit_target run edit_nested run commit freeze run differences
permutation run begin edit_source edit_nested edit_target run rollback run differences

# The edits commit before the run, but after its snapshot.
permutation run repeatable edit_source edit_target run end freeze run differences
permutation run serializable edit_source run end run differences
