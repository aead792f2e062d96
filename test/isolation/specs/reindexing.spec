# REINDEX CONCURRENTLY replaces the key's index while a run reads its source. The run's lookups use the new one.

setup
{
    CREATE TABLE t (id int PRIMARY KEY, v text);
    INSERT INTO t SELECT g, 'a' FROM generate_series(1, 5000) g;
    SELECT merge_history.register('t', history => false);
    CREATE FUNCTION scans_of_run() RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        before CONSTANT bigint := pg_stat_get_xact_numscans('t'::regclass);
    BEGIN
        PERFORM merge_history.merge('t',
            'SELECT g AS id, ''b'' AS v FROM pg_advisory_xact_lock(1), generate_series(1, 50) g');
        RETURN pg_stat_get_xact_numscans('t'::regclass) - before;
    END $$;
}

teardown { DROP TABLE t; DROP FUNCTION scans_of_run; }

# Its snapshot holds the reindexing up just before the swap.
session reader
step old_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS one; }
step let_it_swap { COMMIT; }

session keeper
step hold_source { SELECT pg_advisory_lock(1); }
step let_it_read
{
    DO $$ BEGIN
        WHILE to_regclass('t_pkey_ccold') IS NULL LOOP
            PERFORM pg_sleep(0.01);
            COMMIT;
        END LOOP;
        PERFORM pg_advisory_unlock(1);
    END $$;
}

session admin
step reindex { REINDEX INDEX CONCURRENTLY t_pkey; }

session loader
step run { SELECT scans_of_run(); }
step count { SELECT count(*) FROM t WHERE v = 'b'; }

permutation hold_source old_snapshot reindex(run) run(let_it_read) let_it_swap let_it_read count
