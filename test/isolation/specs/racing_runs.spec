# Runs on one table take turns. One whose snapshot predates the previous run fails with 40001.

setup
{
    CREATE TABLE t (id int, v text);
    CREATE PROCEDURE put(id int, v text) LANGUAGE plpgsql AS $$
    DECLARE
        s jsonb;
    BEGIN
        CALL merge_history.load('t', format('SELECT %s AS id, %L AS v', id, v), missing => 'keep', summary => s);
        RAISE NOTICE 'run %: % inserted, % updated, % unchanged', s->'run_id', s->'inserted', s->'updated', s->'unchanged';
    EXCEPTION WHEN serialization_failure THEN
        RAISE NOTICE '40001: %', SQLERRM;
    END $$;
    SELECT FROM merge_history.register('t', key => ARRAY['id']);
    SELECT FROM merge_history.merge('t', $$SELECT 1 AS id, 'a' AS v$$);
}
teardown { DROP TABLE t; DROP PROCEDURE put; }

session first
step begin_first { BEGIN; }
step first_b { CALL put(1, 'b'); }
step first_same { CALL put(1, 'a'); }
step first_new { CALL put(2, 'n'); }
step first_register { SELECT FROM merge_history.register('t', key => ARRAY['id'], overwrite => ARRAY['v']); }
step first_unregister { SELECT FROM merge_history.unregister('t'); }
step first_add { SELECT action FROM merge_history.merge('t', 'SELECT 1 AS id, ''a'' AS v, 5 AS more', extra_columns => 'add'); }
step commit_first { COMMIT; }
step rollback_first { ROLLBACK; }

session second
step read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; SELECT FROM t LIMIT 0; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t LIMIT 0; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM t LIMIT 0; }
step second_b { CALL put(1, 'b'); }
step second_c { CALL put(1, 'c'); }
step second_new { CALL put(2, 'n'); }
step commit_second { COMMIT; }
step history
{
    SELECT string_agg(concat(id, v, CASE WHEN is_current THEN '*' END), ' ' ORDER BY id, run_id) AS history,
        (SELECT count(*) FROM merge_history.verify('t')) AS problems FROM t;
}

# The second waits, then sees what the first did.
permutation begin_first read_committed first_b second_b commit_first commit_second history
permutation begin_first read_committed first_b second_c commit_first commit_second history
permutation begin_first read_committed first_new second_new commit_first commit_second history
permutation begin_first read_committed first_b second_c rollback_first commit_second history

# An older snapshot fails, whether it waited or not and whatever the first run touched; a retry works.
permutation begin_first repeatable_read first_b second_c commit_first commit_second second_c history
permutation begin_first serializable first_b second_c commit_first commit_second second_c history
permutation repeatable_read first_new second_c commit_second history
permutation serializable first_same second_c commit_second history
permutation begin_first repeatable_read first_b second_c rollback_first commit_second history
permutation begin_first serializable first_b second_c rollback_first commit_second history

# The clock is read once the run has its turn, not when its transaction began.
permutation read_committed first_b second_c commit_second history

# The registration and the columns are read once the run has its turn, too.
permutation begin_first first_register second_c commit_first history
permutation repeatable_read first_register second_c commit_second history
permutation begin_first first_unregister second_c commit_first
permutation begin_first first_add second_c commit_first history
