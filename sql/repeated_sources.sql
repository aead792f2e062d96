-- A source that comes again keeps its plan, but means each time what its text means then.
\set topic repeated_sources
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (id int PRIMARY KEY, v text);
SELECT register('t', history => false);
CREATE TABLE s AS SELECT 1 AS id, 'table' AS v;
CREATE FUNCTION stored_from(source text, VARIADIC params text[] DEFAULT '{}') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM merge_history.merge('repeated_sources.t', source, params => params);
    RETURN (SELECT v FROM repeated_sources.t WHERE id = 1);
END $$;
\set VERBOSITY terse

-- The premise: the planner evaluates this function, and does so once for three runs.
CREATE FUNCTION planned() RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RAISE NOTICE 'planned'; RETURN 'a'; END $$;
ANALYZE s;
BEGIN;
SELECT stored_from('SELECT id, planned() AS v FROM s') FROM generate_series(1, 3);
SET LOCAL merge_history.shortcuts = off;
SELECT stored_from('SELECT id, planned() AS v FROM s') FROM generate_series(1, 2);
COMMIT;

-- Parameters.
SELECT string_agg(stored_from('SELECT id, $1 AS v FROM s', g::text), ' ') FROM generate_series(1, 9) g;
SELECT refused_quietly('42P02', $$SELECT stored_from('SELECT id, $1 AS v FROM s')$$);

-- Other objects take over a name, also within one transaction.
CREATE TEMPORARY TABLE unrelated ();
BEGIN;
SELECT stored_from('s');
CREATE TEMPORARY TABLE s AS SELECT 'temporary' AS v, 1 AS id;
SELECT stored_from('s');
ROLLBACK;
SELECT stored_from('s');
CREATE SCHEMA repeated_elsewhere CREATE VIEW s AS SELECT 1 AS id, 'elsewhere' AS v;
BEGIN;
SELECT stored_from('s');
SET LOCAL search_path = repeated_elsewhere, repeated_sources;
SELECT stored_from('s');
COMMIT;
CREATE FUNCTION kind(bigint) RETURNS text LANGUAGE sql RETURN 'bigint';
BEGIN;
SELECT stored_from('SELECT id, kind(id) AS v FROM s');
CREATE FUNCTION kind(int) RETURNS text LANGUAGE sql RETURN 'int';
SELECT stored_from('SELECT id, kind(id) AS v FROM s');
COMMIT;

-- The table changes.
SELECT stored_from('s');
ALTER TABLE s DROP v, ADD v int DEFAULT 5;
SELECT stored_from('s');

-- Literals that depend on settings.
BEGIN;
SELECT stored_from($$SELECT 1 AS id, extract(month FROM date '01/02/2024')::text AS v$$) FROM set_config('DateStyle', 'MDY', true);
SELECT stored_from($$SELECT 1 AS id, extract(month FROM date '01/02/2024')::text AS v$$) FROM set_config('DateStyle', 'DMY', true);
SELECT stored_from('SELECT 1 AS id, (1 = NULL)::text AS v');
SET LOCAL transform_null_equals = on;
SELECT stored_from('SELECT 1 AS id, (1 = NULL)::text AS v');
COMMIT;

-- Each role needs its own privileges, and gets its own rows.
CREATE ROLE repeated_loader;
GRANT ALL ON t TO repeated_loader;
CREATE TABLE repeated_elsewhere.hidden AS SELECT 1 AS id, 'hidden' AS v;
GRANT SELECT ON repeated_elsewhere.hidden TO repeated_loader;
SELECT stored_from('repeated_elsewhere.hidden');
SET ROLE repeated_loader;
SELECT refused('42501', $$SELECT stored_from('repeated_elsewhere.hidden')$$);
RESET ROLE;
GRANT SELECT ON s TO repeated_loader;
SET ROLE repeated_loader;
SELECT stored_from('s');
RESET ROLE;
ALTER TABLE s ENABLE ROW LEVEL SECURITY;
UPDATE s SET v = 6;
SET ROLE repeated_loader;
SELECT stored_from('s');
RESET ROLE;
DROP OWNED BY repeated_loader;
DROP ROLE repeated_loader;

-- A plan for workers serves one run.
CREATE TABLE many AS SELECT g AS id, g AS v FROM generate_series(1, 2000) g;
ANALYZE many;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT stored_from('many') FROM generate_series(1, 2);
SELECT string_agg(stored_from('SELECT id, v + $1::int AS v FROM many', g::text), ' ') FROM generate_series(1, 9) g;
SELECT count(*), sum(v::int - id) FROM t;

SET client_min_messages = warning;
DROP SCHEMA repeated_elsewhere CASCADE;
\i :root/sql/support/teardown.psql
