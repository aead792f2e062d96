-- A source that is a table is compared by a tally of both sides, which gives what reading every row gives.
\set topic table_sources
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE original AS
SELECT g AS id, md5(g::text) AS v, CASE WHEN g % 3 > 0 THEN g END AS n, 1 AS at FROM generate_series(1, 3000) g;
CREATE TABLE t AS TABLE original;
SELECT register('t', key => '{id}');
-- A new table each time, so that no row is known by its age.
CREATE PROCEDURE reload(query text) LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL client_min_messages = warning;
    DROP TABLE IF EXISTS s;
    EXECUTE 'CREATE TABLE s AS ' || query;
    ANALYZE s, t;
END $$;
\set VERBOSITY terse
SET max_parallel_workers_per_gather = 0;

CALL reload('TABLE original');
SELECT night();

-- Changes that leave the sum of the values as it was.
CALL reload('SELECT id, v, n, CASE id % 2 WHEN 0 THEN 0 ELSE 2 END AS at FROM original');
SELECT night();
CALL reload('SELECT id, v, n, CASE id % 2 WHEN 0 THEN 2 ELSE 0 END AS at FROM original');
SELECT night();
CALL reload('SELECT id, v, NULL::int AS n, n AS at FROM original');
SELECT night();
CALL reload('SELECT id, v, n, NULL::int AS at FROM original');
SELECT night();

-- Equal duplicates, an empty row, a NULL key, and the last of duplicates.
CALL reload('TABLE original UNION ALL SELECT NULL, NULL, NULL, NULL UNION ALL SELECT NULL, ''no key'', 1, 1');
SELECT night();
INSERT INTO s SELECT * FROM original WHERE id = 7;
SELECT refused('21000', $$CALL load('t', 's')$$);
INSERT INTO s SELECT id, 'later', n, at FROM original WHERE id = 8;
SELECT night($$'s', duplicates => 'last'$$);

-- Other orders of columns, some columns only, and part of the keys.
CALL reload('SELECT at, n, v, id FROM original');
SELECT night();
DELETE FROM t WHERE NOT is_current;
VACUUM (FULL, ANALYZE) t;
CALL reload('SELECT id, CASE WHEN id % 501 > 0 THEN v END AS v FROM original WHERE id % 4 > 0');
SELECT night($$'s', missing => 'keep', skip_nulls => true$$);
SELECT night($$'s', missing => 'keep'$$);
SELECT night($$'s', absent_columns => 'keep'$$);

-- Tuples of other widths than their table's, and values that are compressed or out of line.
CALL reload('SELECT 0 AS gone, * FROM original');
ALTER TABLE s DROP gone, ADD late text DEFAULT 'fast';
ALTER TABLE t ADD late text DEFAULT 'fast';
UPDATE s SET late = NULL WHERE id = 1;
UPDATE s SET v = repeat(v, 200) WHERE id % 50 = 1;
UPDATE s SET v = (SELECT string_agg(md5(g::text), '') FROM generate_series(id, id + 300) g) WHERE id % 50 = 2;
SELECT night();
CREATE TABLE kept AS SELECT id, v || CASE WHEN id < 100 THEN '!' ELSE '' END AS v, n, at, late FROM s;
CALL reload('TABLE kept');
SELECT night();

-- Workers, with their leader or without; and none to be had, or none that could read the table.
SET max_parallel_workers_per_gather = 3;
SET max_parallel_maintenance_workers = 0;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
CALL reload('SELECT *, ''fast'' AS late FROM original');
SELECT night();
SET parallel_leader_participation = off;
UPDATE s SET n = -1 WHERE id <= 5;
SELECT night();
BEGIN ISOLATION LEVEL SERIALIZABLE;
DELETE FROM s WHERE id = 6;
SELECT night();
COMMIT;
CALL reload('TABLE kept');
SET max_parallel_workers = 0;
SELECT night();
RESET max_parallel_workers;
CREATE TEMPORARY TABLE private AS SELECT *, 'fast' AS late FROM original;
ANALYZE private;
SELECT night($$'private'$$);

-- A text flag, tombstones, a key that ignores case, and an untracked column in the middle.
DROP TABLE t;
CREATE EXTENSION citext;
CREATE TABLE t (id citext, seen int, v text, live char(1), gone boolean, valid_from timestamptz, valid_to timestamptz);
SELECT register('t', key => '{id}', current_column => 'live', tombstone_column => 'gone', untracked => '{seen}');
CALL reload('SELECT (''k'' || id)::citext AS id, 1 AS seen, v FROM original');
SELECT night();
CALL reload('SELECT (''k'' || id)::citext AS id, 2 AS seen, v FROM original WHERE id > 10');
SELECT night();
CALL reload('SELECT (CASE id WHEN 20 THEN ''K'' ELSE ''k'' END || id)::citext AS id, 3 AS seen, v FROM original WHERE id > 5');
SELECT night();
INSERT INTO s VALUES ('K30', 3, 'twin');
SELECT refused_quietly('21000', $$CALL load('t', 's')$$);
DROP TABLE t, s;
DROP EXTENSION citext;

-- A row that lacks its order is refused, although it equals the stored one.
CREATE TABLE t AS TABLE original;
SELECT register('t', key => '{id}', history => false, order_column => 'at');
UPDATE t SET at = NULL WHERE id = 9;
CALL reload('TABLE t');
SELECT refused('22023', $$CALL load('t', 's')$$);

-- With many rows in each bucket, a few changes are still found by the tally. Many take a second scan, for the filter.
DROP TABLE t;
RESET max_parallel_workers_per_gather;
RESET min_parallel_table_scan_size;
CREATE TABLE t AS SELECT g AS id, 0 AS v FROM generate_series(1, 140000) g;
SELECT register('t', key => '{id}', history => false);
SET maintenance_work_mem = '1MB';
CALL reload('SELECT id, (id % 1000 = 0)::int AS v FROM t');
SELECT * FROM reads('s', $$CALL load('t', 's')$$);
SELECT same_rows('TABLE s', 'TABLE t');
CALL reload('SELECT id, (id % 5 = 0)::int AS v FROM t');
SELECT * FROM reads('s', $$CALL load('t', 's')$$);
SELECT same_rows('TABLE s', 'TABLE t');

\i :root/sql/support/teardown.psql
