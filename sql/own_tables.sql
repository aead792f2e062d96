-- The extension's own tables take any index, and no predicate lock.
\set topic own_tables
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('t');
CREATE INDEX busy ON merge_history.run_log ((inserted + updated)) WHERE NOT undone;
CALL load('t', pairs('1a 2b'));
CALL load('t', pairs('1a 2c'));
SELECT undo('t', 2);
CREATE EXTENSION amcheck;
SELECT bt_index_check('busy', true);
DROP EXTENSION amcheck;
DROP INDEX busy;

-- The table's description is read anew after this.
ALTER TABLE t SET (fillfactor = 90);
BEGIN ISOLATION LEVEL SERIALIZABLE;
CALL load('t', pairs('1a 2d'));
SELECT DISTINCT relation::regclass::text FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
WHERE mode = 'SIReadLock' AND pid = pg_backend_pid() AND (relnamespace = 'merge_history'::regnamespace OR relname = 't');
COMMIT;

\i :root/sql/support/teardown.psql
