-- Run ids, the log, dry runs, and a run as part of the caller's transaction.
\set topic runs
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('t');
CALL new_history_table('other');
SELECT columns_of('runs');

-- Ids count per table from 1. A caller's id must be greater than all before.
CALL load('t', pairs('1secret 2b'), effective_at => jan(1));
CALL load('other', pairs('1a'), effective_at => jan(1));
CALL load('t', pairs('1secret 2b'), effective_at => jan(2), run_id => 20240102000000);
SELECT refused('22023', $$CALL load('t', pairs('1a'), run_id => 20240102000000)$$);
SELECT refused('22023', $$CALL load('other', pairs('1a'), run_id => 0)$$);

-- A dry run reports what the real one then does. It writes nothing and uses no id, so it works read-only too.
BEGIN READ ONLY;
SELECT * FROM merge('t', pairs('1x 3c'), dry_run => true) ORDER BY key;
SELECT pg_current_xact_id_if_assigned();
SELECT refused('25006', $$CALL load('t', pairs('1x 3c'))$$);
SELECT refused('25006', $$SELECT undo('t', 1)$$);
SELECT refused('25006', $$SELECT erase('t', '{"id": 1}')$$);
SELECT refused('25006', $$SELECT prune('t', now())$$);
SELECT refused('25006', $$SELECT register('t', key => '{id}', overwrite => '{v}')$$);
SELECT refused('25006', $$SELECT unregister('t')$$);
COMMIT;
SELECT * FROM merge('t', pairs('1x 3c'), effective_at => jan(3)) ORDER BY key;

-- A run that is rolled back, or fails after some writes, leaves no row and no log entry.
CREATE TABLE before AS TABLE t;
BEGIN;
CALL load('t', pairs('1y'));
ROLLBACK;
ALTER TABLE t ADD CHECK (v <> 'bad');
BEGIN;
SAVEPOINT attempt;
CALL load('t', pairs('1y'));
ROLLBACK TO attempt;
SELECT refused_quietly('23514', $$CALL load('t', pairs('1y 4d 5bad'))$$);
SELECT same_rows('TABLE before', 'TABLE t');
CALL load('t', pairs('1x 3c'), effective_at => jan(4));
COMMIT;

SELECT target, run_id, effective_at, undone, inserted, updated, overwritten, expired, deleted, unchanged, stale
FROM runs ORDER BY target::text, run_id;
SELECT bool_and(run_by::text = current_user), bool_and(duration >= '0'),
    bool_and(started_at BETWEEN now() - '1 hour'::interval AND now()) FROM runs;
SELECT count(*) FROM run_log l WHERE l::text ~ 'secret|SELECT';

-- Several runs in one REPEATABLE READ transaction see each other.
BEGIN ISOLATION LEVEL REPEATABLE READ;
CALL load('other', pairs('1b'));
CALL load('other', pairs('1c'));
SELECT undo('other', 3);
CALL load('other', pairs('1b'));
COMMIT;

-- The ids can run out, but not wrap around.
CALL load('other', pairs('1d'), run_id => 9223372036854775807);
SELECT refused('22023', $$CALL load('other', pairs('1e'))$$);

-- NULL for an argument means its default; a NULL target is an error.
CALL load('t', pairs('1x 3c'), missing => NULL, duplicates => NULL, skip_nulls => NULL, extra_columns => NULL, dry_run => NULL);
SELECT refused('22023', $$CALL load(NULL, pairs('1a'))$$);
SELECT refused('42P01', $$CALL load(4000000000::oid::regclass, pairs('1a'))$$);
SELECT refused('55000', $$CALL load('before', pairs('1a'))$$);

\i :root/sql/support/teardown.psql
