-- A small batch reaches its rows by index and a large one scans, by the table's own read counters.
\set topic batch_cost
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- 20,000 current rows and as many closed ones. The statistics say that the table is empty.
CREATE TABLE t (a int, b int, region int, v int) WITH (autovacuum_enabled = off);
CREATE INDEX ON t (region);
SELECT register('t', key => '{a,b}');
VACUUM ANALYZE t;
CREATE TABLE source AS SELECT nullif(g / 100, 0) AS a, nullif(g % 100, 0) AS b, g / 10 AS region, 0 AS v
FROM generate_series(0, 19999) g;
CALL load('t', 'source');
CALL load('t', 'SELECT a, b, 1 AS v FROM source', absent_columns => 'keep');

CREATE FUNCTION cheap(target regclass, statement text) RETURNS text LANGUAGE sql
RETURN (SELECT CASE WHEN NOT scanned AND rows_read <= 100 THEN 'cheap' ELSE format('TEST FAILED: %s', r) END
    FROM reads(target, statement) r);
CREATE FUNCTION small_jobs(v int) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT name || ': ' || cheap('t', format(statement, v)) FROM (VALUES
        ('ten rows', $q$CALL load('t', 'SELECT a, b, %s AS v FROM source WHERE region = 777', missing => 'keep')$q$),
        ('NULL keys', $q$CALL load('t', 'SELECT a, b, %s AS v FROM source WHERE region IN (0, 10)', missing => 'keep')$q$),
        ('new key', $q$CALL load('t', 'SELECT -%s AS a, NULL AS b', missing => 'keep')$q$),
        ('delete', $q$CALL load('t', 'SELECT 5 AS a, %s AS b', missing => 'keep', delete_when => 'true')$q$),
        ('scope', $q$CALL load('t', 'SELECT * FROM source WHERE region = 9%s LIMIT 9', scope => 'region = $1::int',
            params => '{9%1$s}')$q$),
        ('overestimated source', $q$CALL load('t', 'SELECT 6 AS a, g AS b, %s AS v FROM generate_series(1, 50000) g
            WHERE g + 0 < 3', missing => 'keep')$q$),
        ('erase', $q$SELECT erase('t', '{"a": 7, "b": %s}')$q$),
        ('erase a NULL key', $q$SELECT erase('t', '{"a": 1%s, "b": null}')$q$)) jobs(name, statement)
$$;
SELECT small_jobs(2);
ANALYZE t;
SET merge_history.direct_writes = off;
SELECT small_jobs(3);
RESET merge_history.direct_writes;
SELECT run_id, inserted, updated, expired, unchanged FROM runs WHERE run_id > 2 ORDER BY 1;

-- A large batch scans, also when the planner expects one row of it.
CREATE FUNCTION underestimated() RETURNS SETOF source LANGUAGE plpgsql ROWS 1 AS 'BEGIN RETURN QUERY TABLE source; END';
CREATE FUNCTION index_probes() RETURNS numeric LANGUAGE sql
RETURN (SELECT idx_scan FROM pg_stat_xact_all_tables WHERE relid = 't'::regclass);
BEGIN;
SELECT index_probes() AS before \gset
SELECT rows_read > 19000 FROM reads('t', $$CALL load('t', 'SELECT * FROM underestimated()', missing => 'keep', dry_run => true)$$);
SELECT index_probes() - :before < 100;
COMMIT;

-- The cost does not follow the length of a key's history, also where a returning key needs its last version.
CREATE TABLE deep (id int, v text, at int, n int, since timestamptz, until timestamptz) WITH (autovacuum_enabled = off);
INSERT INTO deep SELECT id, 'old', g, g, jan(1) + g * interval '1 s',
    CASE WHEN id = 2 OR g < 5000 THEN jan(1) + (g + 1) * interval '1 s' END
FROM generate_series(1, 2) id, generate_series(1, 5000) g;
SELECT register('deep', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', version_column => 'n',
    order_column => 'at');
SELECT cheap('deep', $$CALL load('deep', 'SELECT 1 AS id, 9999 AS at', missing => 'keep')$$);
SELECT cheap('deep', $$CALL load('deep', 'SELECT 2 AS id, 9999 AS at', missing => 'keep')$$);
SELECT id, n FROM deep WHERE until IS NULL ORDER BY id;

-- A snapshot from a table leaves a long history unread, if the statistics tell that it is long.
CREATE TABLE aged (id int, v text, since timestamptz, until timestamptz) WITH (autovacuum_enabled = off);
INSERT INTO aged SELECT id, repeat('v', 200), jan(day), CASE WHEN day < 30 THEN jan(day + 1) END
FROM generate_series(1, 30) day, generate_series(1, 500) id ORDER BY day;
SELECT register('aged', key => '{id}', valid_from_column => 'since', valid_to_column => 'until');
CREATE TABLE aged_source AS SELECT id, v FROM aged WHERE until IS NULL;
ANALYZE aged, aged_source;
SELECT rows_read < 1000 FROM reads('aged', $$CALL load('aged', 'aged_source')$$);

-- The cost does not follow the number of a key's deletes, or of the replaced versions that overwrite_all must reach.
CREATE TABLE queue (id int PRIMARY KEY, at int, step int);
SELECT register('queue', history => false, order_column => 'at', tiebreak_column => 'step');
SELECT count(*) FROM generate_series(2, 600) g,
    merge('queue', rows => jsonb_build_array(jsonb_build_object('id', 1, 'at', g / 3, 'step', g % 3)), delete_when => 'true');
CALL load('queue', 'SELECT 1 AS id, 200 AS at, 2 AS step', delete_when => 'true');
SELECT cheap('queue_deletes', $$CALL load('queue', 'SELECT 1 AS id, 200 AS at, 1 AS step')$$);
CALL load('queue', 'SELECT 1 AS id, 200 AS at, 3 AS step');
SELECT stale FROM runs WHERE target = 'queue'::regclass ORDER BY run_id DESC OFFSET 1 LIMIT 1;

CREATE TABLE named (a int, b int, v int, name text);
SELECT register('named', key => '{a,b}', overwrite_all => '{name}');
CALL load('named', $$SELECT a, b, v, 'old' AS name FROM source$$, effective_at => jan(1));
CALL load('named', 'SELECT a, b, 1 AS v FROM source', effective_at => jan(1), restate => true, absent_columns => 'keep');
SELECT cheap('named_replaced', $$CALL load('named', rows => '[{"a": 1, "b": 2, "name": "both"}, {"a": 1, "b": null, "name": "first"},
    {"a": null, "b": 2, "name": "second"}, {"a": null, "b": null, "name": "neither"}]')$$);
SELECT a, b, v, name FROM known_at_run(NULL::named, 1) WHERE name <> 'old' ORDER BY a, b;

-- Plain and partitioned tables; a scope that a partition serves leaves the others unread.
CREATE TABLE plain (id int PRIMARY KEY, v text) WITH (autovacuum_enabled = off);
VACUUM ANALYZE plain;
INSERT INTO plain SELECT generate_series(1, 20000);
SELECT register('plain', history => false);
SELECT cheap('plain', $$CALL load('plain', pairs('1a 500b 30000c'))$$);
CREATE TABLE parted (id int, v text) PARTITION BY RANGE (id);
CREATE TABLE small PARTITION OF parted FOR VALUES FROM (0) TO (4);
CREATE TABLE large PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE plain;
SELECT register('parted', key => '{id}');
SELECT cheap('large', $$CALL load('parted', pairs('1x 500y 40000z'), missing => 'keep')$$);
SELECT cheap('large', $$CALL load('parted', pairs('1y 2y'), scope => 'id BETWEEN 0 AND 3')$$);

-- Events cost the versions next to them.
CREATE TABLE feed (id int, v text, at timestamptz) WITH (autovacuum_enabled = off);
SELECT register('feed', key => '{id}', order_column => 'at', event_time => true);
CALL load('feed', $$SELECT 1 AS id, 'a' AS v, jan(1) + g * interval '1 min' AS at FROM generate_series(1, 10000) g$$);
SELECT cheap('feed', $$CALL load('feed', 'SELECT 1 AS id, ''b'' AS v, unnest(ARRAY[jan(1), jan(3) + ''1 s'', jan(20)]) AS at')$$);
SELECT count(*), (SELECT count(*) FROM verify('feed')) FROM feed;

\i :root/sql/support/teardown.psql
