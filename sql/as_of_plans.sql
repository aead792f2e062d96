-- The planner sees as_of as the comparisons that one would write by hand.
\set topic as_of_plans
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE FUNCTION plan(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    line text;
    lines text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (COSTS OFF) ' || query LOOP
        lines := concat_ws(E'\n', lines, line);
    END LOOP;
    RETURN lines;
END $$;

-- The query is planned with each condition in place of its %s.
CREATE FUNCTION compare(query text, condition text, by_hand text) RETURNS text LANGUAGE sql
RETURN CASE WHEN plan(format(query, condition)) = plan(format(query, by_hand)) THEN 'same plan'
    ELSE format(E'TEST FAILED:\n%s\n%s', plan(format(query, condition)), plan(format(query, by_hand))) END;

CALL new_history_table('t');
INSERT INTO t SELECT id, 'v', jan(day), CASE WHEN day < 5 THEN jan(day + 1) END, day = 5, day, nullif(day + 1, 6)
FROM generate_series(1, 1000) id, generate_series(1, 5) day;
CREATE TABLE fact AS SELECT g AS id, jan(g % 5 + 1) AS at FROM generate_series(1, 1000) g;
CREATE VIEW everything AS TABLE t;
ANALYZE t, fact;

\set on_the_third 't.valid_from <= jan(3) AND (t.valid_to IS NULL OR t.valid_to > jan(3))'
\set on_its_day 't.valid_from <= f.at AND (t.valid_to IS NULL OR t.valid_to > f.at)'
SELECT compare('SELECT v FROM t WHERE id = 7 AND %s', 'as_of(t, jan(3))', :'on_the_third');
SELECT compare('SELECT v FROM t WHERE %s', 'as_of(t, jan(3))', :'on_the_third');
SELECT compare('SELECT v FROM everything t WHERE id = 7 AND %s', 'as_of(t, jan(3))', :'on_the_third');
SELECT compare('SELECT v FROM fact f JOIN t ON t.id = f.id AND %s', 'as_of(t, f.at)', :'on_its_day');
SELECT compare('SELECT v FROM fact f LEFT JOIN t ON t.id = f.id AND %s', 'as_of(t, f.at)', :'on_its_day');
SELECT compare('SELECT v FROM fact f LEFT JOIN t ON t.id = f.id WHERE %s', 'as_of(t, f.at)', :'on_its_day');
SELECT compare('SELECT v FROM t WHERE id = 7 AND %s', 'as_of_run(t, 3)',
    '(t.run_id <= 3::bigint OR t.run_id IS NULL) AND (t.is_current OR t.closed_run_id > 3::bigint)');

-- A generic plan, and a parallel one.
SET plan_cache_mode = force_generic_plan;
PREPARE with_function(int, timestamptz) AS SELECT v FROM t WHERE id = $1 AND as_of(t, $2);
PREPARE by_hand(int, timestamptz) AS SELECT v FROM t WHERE id = $1 AND valid_from <= $2 AND (valid_to IS NULL OR valid_to > $2);
SELECT compare('EXECUTE %s(7, jan(3))', 'with_function', 'by_hand');
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT plan('SELECT count(*) FROM t WHERE as_of(t, jan(3))') LIKE '%Parallel%';
SELECT count(*) FROM t WHERE as_of(t, jan(3));
COMMIT;

-- With a stored zone and inclusive ends the time is converted, never the column, so the index serves.
CREATE TABLE dim (id int, since date NOT NULL, until date NOT NULL);
INSERT INTO dim SELECT id, valid_from, coalesce(valid_to - interval '1 day', '9999-12-31') FROM t;
SELECT register('dim', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', open_end => '9999-12-31',
    end_offset => '1 day', time_zone => 'Asia/Tokyo');
ANALYZE dim;
SET enable_bitmapscan = off;
SELECT plan($$SELECT * FROM dim WHERE id = 7 AND as_of(dim, '2024-01-02 20:00+00')$$);
SELECT * FROM dim WHERE id = 7 AND as_of(dim, '2024-01-02 20:00+00');

-- Partitions are pruned, when planning and when running, and a partition can be asked directly.
CREATE TABLE parted (LIKE t INCLUDING DEFAULTS) PARTITION BY RANGE (valid_to);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('2024-01-03');
CREATE TABLE late (closed_run_id bigint, run_id bigint, is_current boolean NOT NULL, valid_to timestamptz,
    valid_from timestamptz NOT NULL, v text, id int);
ALTER TABLE parted ATTACH PARTITION late DEFAULT;
INSERT INTO parted TABLE t;
SELECT register('parted', key => '{id}');
SELECT compare('SELECT v FROM parted t WHERE %s', 'as_of(t, jan(3))', :'on_the_third');
SELECT compare('SELECT v FROM late t WHERE %s', 'as_of(t, jan(3))', :'on_the_third');
SELECT rows_read FROM reads('early', 'SELECT count(*) FROM parted p WHERE as_of(p, jan(3))');
SELECT rows_read FROM reads('early', 'SELECT count(*) FROM parted p WHERE as_of(p, now())');
SELECT count(*) FROM late WHERE as_of(late, jan(3));

\i :root/sql/support/teardown.psql
