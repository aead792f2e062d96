# Where partitioning allows no unique index on the key, a run keeps other writers out, so that no key is doubled.

setup
{
    CREATE TABLE t (id int, v text) PARTITION BY LIST (v);
    CREATE TABLE part PARTITION OF t DEFAULT;
    SELECT FROM merge_history.register('t', key => ARRAY['id']);
}
teardown { DROP TABLE t; }

session writer
setup { BEGIN; }
step insert { INSERT INTO t VALUES (1, 'direct'); }
step insert_into_partition { INSERT INTO part VALUES (1, 'direct'); }
step insert_other_key { INSERT INTO part VALUES (2, 'direct'); }
step update { UPDATE t SET v = 'edited'; }
step read { SELECT count(*) FROM t; }
step commit { COMMIT; }

session loader
step begin { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t; }
step run { SELECT action FROM merge_history.merge('t', $$SELECT 1 AS id, 'loaded' AS v$$, missing => 'keep'); }
step seed { INSERT INTO t VALUES (1, 'seed'); }
step expire { SELECT action FROM merge_history.merge('t', $$SELECT 2 AS id, 'loaded' AS v$$, max_missing => 1); }
step end { COMMIT; }
step current_rows { SELECT id, v FROM t WHERE is_current ORDER BY id, v; }

permutation insert run commit current_rows
permutation insert_into_partition run commit current_rows
permutation begin run read insert_other_key end commit current_rows

# The lock cannot show an older snapshot what was committed before it was taken.
permutation repeatable_read insert commit run end current_rows
permutation seed repeatable_read update commit run end current_rows
permutation seed repeatable_read update commit expire end current_rows
