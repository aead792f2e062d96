-- Periods in one range column, with an exclusion constraint.
\set topic period_column
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION btree_gist;
CREATE TABLE t (id int, v text, during tstzrange, made bigint, ended bigint, n int, EXCLUDE USING gist (id WITH =, during WITH &&));
SELECT register('t', key => '{id}', period_column => 'during', run_column => 'made', closed_run_column => 'ended', version_column => 'n');
SELECT indexes_of('t');
CALL load('t', pairs('1a 2a 3a'), effective_at => jan(1));
CALL load('t', pairs('1b 2b 3a'), effective_at => jan(5));
SELECT spans('t', 'v, n');
SELECT id, v FROM t WHERE as_of(t, jan(5)) ORDER BY id;
SELECT id, v FROM t WHERE as_of_run(t, 1) ORDER BY id;
CREATE TABLE after_2 AS TABLE t;

-- A version that would be empty is replaced by its successor, or by nothing, and is kept.
SELECT action, old_row->>'v', new_row->>'v' FROM merge('t', pairs('1c 3a'), effective_at => jan(5)) ORDER BY key;
SELECT spans('t', 'v, n');
SELECT same_rows('TABLE after_2', 'SELECT * FROM known_at_run(NULL::t, 2)');
SELECT refused('55000', $$SELECT * FROM t WHERE as_of_run(t, 2)$$);
SELECT undo('t', 3), same_rows('TABLE after_2', 'TABLE t');

-- Restating splits, moves and joins without ever overlapping, and so does its undo.
CALL load('t', pairs('1b 2a 3x'), restate => true, effective_at => jan(3), effective_until => jan(7));
SELECT spans('t', 'v, n');
SELECT undo('t', 4), same_rows('TABLE after_2', 'TABLE t');
SELECT prune('t', jan(5)), count(*) FROM verify('t');

-- Local times and dates are the table's. Two runs on one day leave the later one's values.
CREATE TABLE days (id int, v text, during daterange);
CREATE TABLE hours (id int, v text, during tsrange);
SELECT register(target, key => '{id}', period_column => 'during', time_zone => 'Asia/Tokyo') FROM unnest('{days, hours}'::regclass[]) target;
SELECT count(*) FROM unnest('{days, hours}'::regclass[]) target, (VALUES ('1a', 1), ('1b', 16), ('1c', 17)) s(list, hour),
    merge(target, pairs(list), effective_at => jan(1) + hour * interval '1 hour');
SELECT *, period(days) FROM days ORDER BY during;
SELECT *, period(hours) FROM hours ORDER BY during;
SELECT v FROM days WHERE as_of(days, date '2024-01-02');

-- When the clocks go back, 02:30 comes twice. period() and as_of both take the first.
CREATE TABLE autumn (id int, v text, during tsrange);
SELECT register('autumn', key => '{id}', period_column => 'during', time_zone => 'Europe/Berlin');
CALL load('autumn', pairs('1a'), effective_at => '2024-10-26 12:00+00');
CALL load('autumn', pairs('1b'), effective_at => '2024-10-27 00:30+00');
SELECT at, (SELECT v FROM autumn WHERE as_of(autumn, at)) AS as_of, (SELECT v FROM autumn WHERE period(autumn) @> at) AS period
FROM generate_series(timestamptz '2024-10-27 00:15+00', '2024-10-27 01:45+00', '30 min') at;

-- Rows that were there: an end of infinity is open, and verify reads ranges.
CREATE TABLE old (id int, v text, during tstzrange);
INSERT INTO old VALUES (1, 'a', tstzrange(jan(1), 'infinity')), (2, 'a', tstzrange(jan(1), jan(5))), (2, 'b', tstzrange(jan(3), jan(6))), (3, 'a', tstzrange(NULL, NULL));
SELECT register('old', key => '{id}', period_column => 'during', open_end => 'infinity');
CALL load('old', pairs('1b 3b'), effective_at => jan(9));
SELECT id, v, during FROM old WHERE id <> 2 ORDER BY id, v;
SELECT problem, key FROM verify('old') ORDER BY key;

-- Events at one time leave the last of them, whichever comes first.
CREATE TABLE feed (id int, v text, at timestamptz, lsn int, during tstzrange, EXCLUDE USING gist (id WITH =, during WITH &&));
SELECT register('feed', key => '{id}', period_column => 'during', event_time => true, order_column => 'at', tiebreak_column => 'lsn');
SELECT count(*) FROM (VALUES (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)) s(id, lsn),
    merge('feed', format($$SELECT %s AS id, 'v%s' AS v, jan(5) AS at, %2$s AS lsn$$, id, lsn));
CALL load('feed', $$SELECT 1 AS id, 'late' AS v, jan(3) AS at, 0 AS lsn$$);
SELECT spans('feed');

-- PostgreSQL 18's temporal key. Earlier versions get the constraint that it stands for.
CREATE TABLE temporal (id int, v text, during tstzrange);
SELECT CASE WHEN current_setting('server_version_num')::int >= 180000 THEN 'PRIMARY KEY (id, during WITHOUT OVERLAPS)'
    ELSE 'EXCLUDE USING gist (id WITH =, during WITH &&)' END AS temporal_key \gset
ALTER TABLE temporal ADD :temporal_key;
SELECT register('temporal', key => '{id}', period_column => 'during');
CALL load('temporal', $$SELECT * FROM (VALUES (1, 'a', jan(1)), (1, 'b', jan(5))) v(id, v, day)$$, snapshot_column => 'day');
CALL load('temporal', pairs('1c'), effective_at => jan(5));
CALL load('temporal', pairs('1c'), restate => true, effective_at => jan(3));
SELECT spans('temporal');

CREATE TABLE r (id int, during tstzrange, since timestamptz, numbers int4range);
SELECT refused('22023', $$SELECT register('r', key => '{id}', period_column => 'during', valid_from_column => 'since')$$);
SELECT refused('22023', $$SELECT register('r', key => '{id}', period_column => 'during', end_offset => '1 s')$$);
SELECT refused('22023', $$SELECT register('r', key => '{id}', period_column => 'numbers')$$);

\i :root/sql/support/teardown.psql
