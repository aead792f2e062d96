# Two runs that would each be the first to need a companion make one between them, and block no reader.

setup
{
    CREATE TABLE t (id int, v text, lsn int);
    SELECT FROM merge_history.register('t', key => ARRAY['id'], order_column => 'lsn');
    SELECT FROM merge_history.merge('t', $$SELECT generate_series(1, 2) AS id, 'a' AS v, 10 AS lsn$$, effective_at => '2024-01-01 UTC');
    CREATE FUNCTION remove(id int) RETURNS SETOF text LANGUAGE sql AS $$
        SELECT action FROM merge_history.merge('t', format('SELECT %s AS id, 30 AS lsn', id), missing => 'keep', delete_when => 'true')
    $$;
    CREATE FUNCTION correct(id int) RETURNS SETOF text LANGUAGE sql AS $$
        SELECT action FROM merge_history.merge('t', format('SELECT %s AS id, ''fixed'' AS v, 10 AS lsn', id), restate => true,
            effective_at => '2024-01-01 UTC', effective_until => 'infinity')
    $$;
}
teardown { DROP TABLE t; DROP FUNCTION remove, correct; }

session one
setup { BEGIN; }
step remove_1 { SELECT remove(1); }
step correct_1 { SELECT correct(1); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session two
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t LIMIT 0; }
step remove_2 { SELECT remove(2); }
step correct_2 { SELECT correct(2); }
step late { SELECT key FROM merge_history.merge('t', $$SELECT generate_series(1, 2) AS id, 'late' AS v, 20 AS lsn$$) ORDER BY key; }
step known { SELECT id, v FROM merge_history.known_at_run(NULL::t, 1) ORDER BY id; }
step end { COMMIT; }
step companions { SELECT relname FROM pg_class WHERE relkind = 'r' AND relname LIKE 't\_%' ORDER BY 1; }

permutation remove_1 remove_2 commit late companions
permutation remove_1 remove_2 rollback late companions
permutation correct_1 correct_2 commit known companions
permutation correct_1 correct_2 rollback known companions

# A run that waited consults the companion that came meanwhile.
permutation remove_1 late commit

permutation correct_1 known commit known
permutation repeatable_read correct_1 commit known end
permutation repeatable_read remove_1 commit remove_2 end companions
