-- Parallel workers share the reading, the scanning and the index entries, and change no result.
\set topic parallel
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION amcheck;
CREATE TABLE before AS
SELECT g AS id, CASE WHEN g % 7 > 0 THEN md5(g::text) END AS v, g / 4.0 AS n FROM generate_series(1, 5000) g;
CREATE TABLE after AS
SELECT id::text, CASE WHEN id % 10 = 1 THEN 'changed' ELSE v END AS v, n::text FROM before WHERE id % 10 > 0
UNION ALL SELECT g::text, repeat('new', 2000), NULL FROM generate_series(5001, 5100) g;
CREATE TABLE alone (LIKE before);
CREATE TABLE shared (LIKE before);
CREATE TABLE unaided (LIKE before);
CREATE TABLE parted (LIKE before) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 (n numeric, v text, id int);
ALTER TABLE parted ATTACH PARTITION parted_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT register(name, key => '{id}') FROM unnest('{alone,shared,unaided,parted}'::regclass[]) name;
ANALYZE before, after;

\set VERBOSITY terse
SET merge_history.explain = on;
SET max_parallel_workers_per_gather = 0;
SET max_parallel_maintenance_workers = 0;
CALL load('alone', 'before', effective_at => jan(1));
CREATE TABLE returned_alone AS SELECT * FROM merge('alone', 'after', effective_at => jan(2));

SET max_parallel_workers_per_gather = 2;
SET max_parallel_maintenance_workers = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
CALL load('shared', 'before', effective_at => jan(1));
CREATE TABLE returned_shared AS SELECT * FROM merge('shared', 'after', effective_at => jan(2));
SELECT same_rows('TABLE alone', 'TABLE shared'), same_rows('TABLE returned_alone', 'TABLE returned_shared'), sound_indexes('shared');

-- Partitions, one with its columns in another order.
CALL load('parted', 'before', effective_at => jan(1));
CALL load('parted', 'after', effective_at => jan(2));
SELECT same_rows('TABLE alone', 'TABLE parted');

-- No worker is to be had.
SET max_parallel_workers = 0;
CALL load('unaided', 'before', effective_at => jan(1));
CALL load('unaided', 'after', effective_at => jan(2));
RESET max_parallel_workers;
SELECT same_rows('TABLE alone', 'TABLE unaided'), sound_indexes('unaided');

-- A serial column, whose nextval() cannot run beside workers, and indexes of the user's own.
CREATE TABLE numbered (row_id serial PRIMARY KEY, LIKE before);
CREATE INDEX ON numbered (v) INCLUDE (n) WHERE id % 2 = 0;
CREATE INDEX ON numbered (lower(v));
SELECT register('numbered', key => '{id}');
CALL load('numbered', 'before');
CALL load('numbered', 'after');
SELECT count(*), max(row_id), sound_indexes('numbered') FROM numbered;
RESET merge_history.explain;
\set VERBOSITY default

-- An error in a worker names its cause, and leaves the table as it was.
INSERT INTO after VALUES ('6000', 'bad', 'many');
SELECT refused('22P02', $$CALL load('shared', 'after')$$);
UPDATE after SET id = '3', n = '1' WHERE id = '6000';
SELECT refused('21000', $$CALL load('shared', 'after')$$);
SELECT same_rows('TABLE alone', 'TABLE shared');

-- So does an error of the run itself while its workers make index entries.
ALTER TABLE shared ADD CONSTRAINT small CHECK (id < 9000);
SELECT refused_quietly('23514', $$CALL load('shared', 'SELECT id + 4000 AS id, v, n FROM before', missing => 'keep')$$);
SELECT same_rows('TABLE alone', 'TABLE shared'), sound_indexes('shared');

-- Workers see what the transaction has written, but not its temporary tables.
BEGIN;
DELETE FROM after WHERE v = 'bad' OR id = '1';
CALL load('shared', 'after');
CREATE TEMPORARY TABLE private AS TABLE before;
ANALYZE private;
CALL load('shared', 'private');
SELECT same_rows('TABLE before', 'SELECT id, v, n FROM shared WHERE is_current'), sound_indexes('shared');
ROLLBACK;

-- Stored rows that cannot be copied in one piece: older than a column, compressed, or out of line.
CREATE TABLE uneven AS SELECT id, v FROM before;
ALTER TABLE uneven ADD n numeric DEFAULT 1.5;
UPDATE uneven SET v = repeat(v, 200) WHERE id % 50 = 1;
UPDATE uneven SET v = (SELECT string_agg(md5(g::text), '') FROM generate_series(id, id + 300) g) WHERE id % 50 = 2;
CREATE TABLE with_more AS SELECT id, v || '' AS v, CASE WHEN id > 10 THEN n END AS n, 'ignored' AS more FROM uneven;
ANALYZE uneven, with_more;
SELECT register('uneven', key => '{id}');
CALL load('uneven', 'SELECT id, v, n FROM with_more');
CALL load('uneven', 'with_more', extra_columns => 'ignore');
SELECT same_rows('SELECT id, v, n FROM with_more', 'SELECT id, v, n FROM uneven WHERE is_current');
SELECT count(*) FROM verify('uneven');

DROP EXTENSION amcheck;
\i :root/sql/support/teardown.psql
