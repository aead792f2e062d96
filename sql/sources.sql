-- What a source may be; params; and that SQL fragments are what they claim to be.
\set topic sources
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('t');
CREATE TABLE staging AS SELECT 1 AS id, 'table' AS v;
CREATE VIEW a_view AS SELECT 1 AS id, 'view' AS v;
CREATE MATERIALIZED VIEW a_matview AS SELECT 1 AS id, 'matview' AS v;
CREATE TEMP TABLE "Temp Staging" AS SELECT 1 AS id, 'temp' AS v;
CREATE TABLE selected AS SELECT 1 AS id, 'named like a keyword' AS v;
CREATE TABLE parent (id int, v text);
CREATE TABLE child (more int) INHERITS (parent);
INSERT INTO child VALUES (1, 'inherited', 0);
SELECT m.new_row FROM unnest(ARRAY[
    'staging', 'a_view', 'sources.STAGING', 'a_matview', '"Temp Staging"', ' selected ', 'parent', 'TABLE staging',
    $$(SELECT 1 AS id, 'parentheses' AS v)$$,
    $$WITH w AS (SELECT 1 AS id, 'with' AS v) TABLE w$$,
    $$SELECT 1 AS id, 'semicolon' AS v;$$,
    $$/* first */ select 1 AS id, 'a; b' AS v -- last$$,
    $$SELECT 1 AS id, 'union' AS v UNION SELECT 1, 'union' ORDER BY 1 LIMIT 5$$]) source,
    merge('t', source) m ORDER BY m.run_id;
CREATE TABLE numbered (column1 int, column2 text);
SELECT register('numbered', key => '{column1}');
SELECT new_row FROM merge('numbered', $$VALUES (1, 'values')$$);

-- The source may read the target, and sees what the transaction has written.
BEGIN;
INSERT INTO staging VALUES (2, 'uncommitted');
CALL load('t', 'staging');
SELECT new_row FROM merge('t', $$SELECT id, v || '!' AS v FROM t WHERE is_current$$) ORDER BY key;
COMMIT;

-- It is read once, by every way of finding rows.
CREATE SEQUENCE reading;
CALL load('t', $$SELECT g AS id, nextval('reading')::text AS v FROM generate_series(1, 3) g$$);
SET merge_history.find_rows = lookup;
CALL load('t', $$SELECT g AS id, nextval('reading')::text AS v FROM generate_series(1, 3) g$$, missing => 'keep');
RESET merge_history.find_rows;
SELECT last_value, (SELECT array_agg(v ORDER BY id) FROM t WHERE is_current) FROM reading;

-- params serve source, scope and delete_when; they are values, never SQL.
SELECT action, key, new_row FROM merge('t', 'SELECT * FROM (VALUES ($1::int, $2), (2, $3), (9, $4)) v(id, v)',
    scope => 'id > $1::int', delete_when => 'v = $3',
    missing => 'expire', params => ARRAY['1', $$'); DROP TABLE t; --$$, 'gone', NULL]) ORDER BY key;
SELECT refused('42P02', $$CALL load('t', 'SELECT $2::int AS id', params => '{1}')$$);
SELECT refused('42P02', $$CALL load('t', 'staging', scope => 'id = $1::int')$$);

-- A source is one query that writes nothing.
SELECT refused('22023', $$CALL load('t', 'TABLE staging; DELETE FROM staging')$$);
SELECT refused('22023', $$CALL load('t', 'DELETE FROM staging RETURNING *')$$);
SELECT refused('22023', $$CALL load('t', 'WITH d AS (DELETE FROM staging RETURNING *) TABLE d')$$);
SELECT refused('22023', $$CALL load('t', 'SELECT * INTO made FROM staging')$$);
SELECT refused('22023', $$CALL load('t', 'SELECT * INTO made FROM staging UNION TABLE staging')$$);
SELECT refused('22023', $$CALL load('t', 'EXPLAIN TABLE staging')$$);
SELECT refused('22023', $$CALL load('t', 'COMMIT; ')$$);
SELECT refused('22023', $$CALL load('t', '')$$);
SELECT refused('22023', $$CALL load('t', NULL)$$);
SELECT refused('42601', $$CALL load('t', 'TABLE staging) s; DELETE FROM staging; SELECT * FROM (TABLE staging')$$);
SELECT refused('42601', $$CALL load('t', 'staging WHERE id = 1')$$);
SELECT refused('42601', $$CALL load('t', '/srv/staging.csv')$$);
SELECT refused('42P01', $$CALL load('t', 'nowhere')$$);
SELECT refused('22012', $$CALL load('t', 'SELECT 1 / (id - 2) AS id FROM staging')$$);

-- A condition is one boolean expression, and cannot reach out of its parentheses.
SELECT refused('42601', $$CALL load('t', 'staging', scope => 'true; DELETE FROM staging')$$);
SELECT refused('42601', $$CALL load('t', 'staging', scope => 'false) OR (true')$$);
SELECT refused('42601', $$CALL load('t', 'staging', delete_when => 'true; DELETE FROM staging')$$);
SELECT refused('22023', $$CALL load('t', 'staging', scope => 'true FROM staging')$$);
SELECT refused('22023', $$CALL load('t', 'staging', scope => 'true, false')$$);
SELECT refused('22023', $$CALL load('t', 'staging', delete_when => 'true ORDER BY 1')$$);
SELECT refused('22023', $$CALL load('t', 'staging', scope => '')$$);
SELECT refused('42804', $$CALL load('t', 'staging', scope => 'id')$$);
SELECT refused('42804', $$CALL load('t', 'staging', delete_when => 'v')$$);
SELECT refused('42703', $$CALL load('t', 'staging', scope => 'nope')$$);
SELECT refused('42703', $$CALL load('t', 'staging', delete_when => 'is_current')$$);
SELECT refused('42803', $$CALL load('t', 'staging', delete_when => 'count(*) > 0')$$);
SELECT refused('0A000', $$CALL load('t', 'staging', delete_when => 'generate_series(1, 2) > 1')$$);
SELECT action, key FROM merge('t', 'staging', dry_run => true, scope => 'id = 9 OR false -- comment',
    delete_when => 'id IN (SELECT min(id) FROM staging) -- comment', missing => 'expire') ORDER BY key;
SELECT count(*), to_regclass('made') FROM staging;

-- A parallel plan for the source, with a default that cannot run in parallel mode.
CREATE TABLE many AS SELECT g AS id, md5(g::text) AS v FROM generate_series(1, 3000) g;
CREATE TABLE with_serial (sk serial, id int, v text);
SELECT register('with_serial', key => '{id}');
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CALL load('with_serial', 'many');
CALL load('with_serial', 'SELECT id, CASE WHEN id % 3 > 0 THEN v END AS v FROM many WHERE id > 30');
SELECT count(DISTINCT sk), max(sk) FROM with_serial;

\i :root/sql/support/teardown.psql
