# A direct update, delete or insert that races with a run is never lost or doubled, by either way of writing.
# The run's source lacks the column note, which a new version must carry over.

setup
{
    CREATE TABLE t (id int, v text, note text);
    INSERT INTO t VALUES (1, 'a');
    SELECT FROM merge_history.register('t', key => ARRAY['id']);
    CREATE TABLE plain (id int PRIMARY KEY, v text, note text);
    INSERT INTO plain VALUES (1, 'a');
    SELECT FROM merge_history.register('plain', history => false);

    -- Reading the source waits for advisory lock 1, so that a change can commit after the run took its snapshot.
    CREATE VIEW source AS SELECT id, 'b' AS v FROM pg_advisory_xact_lock_shared(1), generate_series(1, 2) id;
    CREATE FUNCTION run(target regclass) RETURNS text LANGUAGE plpgsql AS $$
    BEGIN
        RETURN (SELECT string_agg(action, ', ' ORDER BY key) FROM merge_history.merge(target, 'source'));
    EXCEPTION WHEN serialization_failure THEN
        RETURN SQLSTATE;
    END $$;
}
teardown { DROP TABLE t, plain; DROP VIEW source; DROP FUNCTION run; }

session writer
setup { BEGIN; }
step hold_source { SELECT FROM pg_advisory_xact_lock(1); }
step update { UPDATE t SET note = '!' WHERE is_current; }
step delete { DELETE FROM t; }
step insert { INSERT INTO t VALUES (2, 'x', '!'); }
step lock { SELECT FROM t FOR SHARE; }
step plain_update { UPDATE plain SET note = '!'; }
step plain_rekey { UPDATE plain SET id = 3; }
step plain_insert { INSERT INTO plain VALUES (2, 'x', '!'); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session loader
setup { RESET ALL; }
step by_sql { SET merge_history.direct_writes = off; }
step repeatable_read { SET default_transaction_isolation = 'repeatable read'; }
step run { SELECT run('t'); }
step retry
{
    SELECT run('t');
    SELECT string_agg(concat(id, v, note, CASE WHEN is_current THEN '*' END), ' ' ORDER BY id, run_id) AS history FROM t;
}
step plain_run { SELECT run('plain'); }
step plain_retry { SELECT run('plain'); SELECT string_agg(concat(id, v, note), ' ' ORDER BY id) AS rows FROM plain; }

# The run waits for the writer.
permutation update run commit retry
permutation delete run commit retry
permutation insert run commit retry
permutation update insert run rollback retry
permutation lock run commit retry
permutation by_sql update run commit retry
permutation by_sql delete run commit retry
permutation by_sql insert run commit retry
permutation by_sql update insert run rollback retry
permutation repeatable_read update run commit retry
permutation repeatable_read by_sql insert run commit retry

# The writer commits while the run reads.
permutation hold_source update run commit retry
permutation hold_source insert run commit retry
permutation by_sql hold_source update run commit retry
permutation by_sql hold_source delete run commit retry
permutation by_sql hold_source insert run commit retry

permutation plain_update plain_run commit plain_retry
permutation plain_rekey plain_run commit plain_retry
permutation plain_insert plain_run commit plain_retry
permutation by_sql plain_update plain_run commit plain_retry
permutation by_sql plain_rekey plain_run commit plain_retry
permutation by_sql plain_insert plain_run commit plain_retry
