-- Generated statements reach their rows directly, whatever the settings and however many partitions there are.
\set topic routes
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

SET merge_history.direct_writes = off;
CREATE TABLE t (id int PRIMARY KEY, v text);
INSERT INTO t SELECT g, 'a' FROM generate_series(1, 20000) g;
SELECT register('t', history => false);
ANALYZE t;
SET plan_cache_mode = force_custom_plan;
SELECT scanned FROM reads('t', $$CALL load('t', 'SELECT g * 20 AS id, ''b'' AS v FROM generate_series(1, 1000) g')$$);
RESET plan_cache_mode;

-- An index that this transaction has built over an updated row cannot be used yet. A batch then takes one scan.
CREATE FUNCTION scans(target regclass, source text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    leaf CONSTANT regclass := coalesce((SELECT relid FROM pg_partition_tree(target) WHERE isleaf), target);
    before CONSTANT bigint := pg_stat_get_xact_numscans(leaf);
BEGIN
    PERFORM merge(target, source, missing => 'keep');
    RETURN pg_stat_get_xact_numscans(leaf) - before;
END $$;
CREATE TABLE numbered (id int, v text, since timestamptz, until timestamptz, n int) WITH (fillfactor = 70);
INSERT INTO numbered SELECT g, 'a', jan(1), CASE WHEN g > 4900 THEN jan(2) END, 1 FROM generate_series(1, 5000) g;
CREATE TABLE above (id int, v text) PARTITION BY RANGE (id);
CREATE TABLE below PARTITION OF above DEFAULT WITH (fillfactor = 70);
INSERT INTO above SELECT id, v FROM numbered;
BEGIN;
SET LOCAL merge_history.direct_writes = on;
UPDATE numbered SET v = 'hot' WHERE id = 1;
UPDATE above SET v = 'hot' WHERE id = 1;
SELECT register('numbered', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', version_column => 'n');
SELECT register('above', key => '{id}', history => false);
SELECT bool_and(indcheckxmin) FROM pg_index WHERE indrelid IN ('numbered'::regclass, 'below'::regclass);
SELECT scans('numbered', $$SELECT nullif(g, 5500) AS id, 'b' AS v FROM generate_series(4951, 5500) g$$) <= 5;
SELECT n, count(*) FROM numbered WHERE v = 'b' GROUP BY n ORDER BY n;
SELECT scans('above', $$SELECT g AS id, 'b' AS v FROM generate_series(1, 90) g$$);
COMMIT;

-- Each partition is asked for its own rows only, though all have rows at the same addresses.
CREATE TABLE parted (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
DO $$
BEGIN
    FOR n IN 0..19 LOOP
        EXECUTE format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES FROM (%s) TO (%s)', n, n * 1000, n * 1000 + 1000);
    END LOOP;
END $$;
INSERT INTO parted SELECT g, 'a' FROM generate_series(0, 19999) g;
SELECT register('parted', history => false);
CREATE ROLE routes_user;
GRANT ALL ON parted TO routes_user;
CREATE POLICY all_rows ON parted USING (v <> 'hidden');

-- Row n of partition n changes, so 20 addresses are in use. Gives the pages that the run asked for in part_7.
CREATE FUNCTION pages_asked(value text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before CONSTANT bigint := pg_stat_get_xact_blocks_fetched('part_7'::regclass);
BEGIN
    PERFORM merge('parted', format('SELECT g * 1001 AS id, %L AS v FROM generate_series(0, 19) g', value));
    RETURN pg_stat_get_xact_blocks_fetched('part_7'::regclass) - before;
END $$;
SELECT pages_asked('b') < 15;
ALTER TABLE parted ENABLE ROW LEVEL SECURITY;
SET ROLE routes_user;
SELECT scanned FROM reads('parted', $$SELECT pages_asked('c')$$);
RESET ROLE;
SELECT v, count(*), bool_and(id % 1001 = 0) FROM parted GROUP BY v ORDER BY v;
DROP OWNED BY routes_user;
DROP ROLE routes_user;

\i :root/sql/support/teardown.psql
