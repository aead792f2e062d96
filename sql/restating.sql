-- restate says what was true over a period of the past.
\set topic restating
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- Monday and Wednesday, then Tuesday: the history of loading them in order.
CALL new_history_table('t');
CALL load('t', pairs('1a 2a 3a 4a 5a 7a'), effective_at => jan(1));
CALL load('t', pairs('1a 2c 3c 4a 6c'), effective_at => jan(3));
CREATE TABLE before_tuesday AS TABLE t;
SELECT refused('22023', $$CALL load('t', pairs('1a'), effective_at => jan(2))$$);
CREATE TABLE foreseen AS SELECT * FROM merge('t', pairs('1b 2c 3b 6c 7a 8b'), effective_at => jan(2), restate => true, dry_run => true);
CREATE TABLE done AS SELECT * FROM merge('t', pairs('1b 2c 3b 6c 7a 8b'), effective_at => jan(2), restate => true);
SELECT * FROM done ORDER BY key;
SELECT same_rows('TABLE foreseen', 'TABLE done');
SELECT spans('t');
SELECT run_id, effective_at, effective_until, inserted, updated, expired, unchanged FROM runs ORDER BY 1;
SELECT count(*) FROM verify('t');

-- Run ids no longer tell the earlier runs' story, so those readers refuse.
SELECT refused('55000', $$SELECT * FROM t WHERE as_of_run(t, 2)$$);
SELECT refused('55000', $$SELECT * FROM changes('t', 2)$$);
SELECT same_rows('SELECT * FROM t WHERE as_of_run(t, 3)', 'SELECT * FROM t WHERE is_current');

-- An everyday run still cannot go before Wednesday. The same file again changes nothing.
SELECT refused('22023', $$CALL load('t', pairs('1a'), effective_at => jan(2) + '1 h')$$);
CALL load('t', pairs('1b 2c 3b 6c 7a 8b'), effective_at => jan(2), restate => true);

-- undo takes it back exactly, and the readers answer again.
SELECT undo('t', 3), same_rows('TABLE before_tuesday', 'TABLE t');
SELECT count(*) FROM changes('t', 2);

-- A wrong file is replaced at its own time; the last one holds for ever.
CALL load('t', pairs('1a 2a 3x'), effective_at => jan(3), restate => true);
SELECT spans('t');

-- A correction leaves other keys alone, and each moment keeps what the source does not give.
CREATE TABLE c (id int, city text, plan text DEFAULT 'none', n int, since date, until date);
SELECT register('c', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', version_column => 'n',
    open_end => '9999-12-31', end_offset => '1 day');
CALL load('c', $$SELECT * FROM (VALUES (7, 'York', 'free', jan(3)), (7, 'York', 'pro', jan(10)), (8, 'Hull', 'free', jan(10))) v(id, city, plan, day)$$,
    snapshot_column => 'day');
CALL load('c', rows => '[{"id": 7, "city": "Leeds"}]', restate => true, effective_at => jan(1), effective_until => jan(15));
SELECT spans('c', 'n, city, plan');
CALL load('c', $$SELECT 7 AS id, 'York' AS city$$, restate => true, effective_at => jan(5), effective_until => jan(15));
CALL load('c', 'SELECT 8 AS id', delete_when => 'true', restate => true, effective_at => jan(12), effective_until => jan(14));
SELECT rows_of('c');

-- keys applies moment by moment.
CALL load('c', $$SELECT 8 AS id, 'Bath' AS city$$, keys => 'new', restate => true, effective_at => jan(8), effective_until => 'infinity');
SELECT spans('c', 'n, city') OFFSET 1;

-- The next run was no whole snapshot, so the end must be given. America's Tuesday then holds from Tuesday on.
CALL new_history_table('world');
CALL load('world', pairs('1a 2a 11a 12a'), effective_at => jan(1));
CALL load('world', pairs('1c 2a'), scope => 'id < 10', effective_at => jan(3));
SELECT refused('22023', $$CALL load('world', pairs('11b'), scope => 'id > 10', effective_at => jan(2), restate => true)$$);
SELECT refused('22023', $$CALL load('world', pairs('11b'), scope => 'id > 10', effective_at => jan(2), restate => true, effective_until => 'infinity')$$);
CALL load('world', pairs('11b'), scope => 'id > 10', missing => 'expire', effective_at => jan(2), restate => true, effective_until => 'infinity');
SELECT spans('world');

-- An everyday run that falls inside a corrected period is not taken for unchanged.
CALL new_history_table('ahead');
CALL load('ahead', pairs('1a'), effective_at => jan(1));
CALL load('ahead', pairs('1x'), restate => true, effective_at => jan(3), effective_until => jan(9));
SELECT refused('22023', $$CALL load('ahead', pairs('1a'), effective_at => jan(5))$$);

-- Nor is a version renumbered under a fact that references it by its number, unless the fact follows.
CREATE TABLE numbered (id int, v text, n int, since date, until date, PRIMARY KEY (id, n));
CREATE TABLE by_number (id int, n int, CONSTRAINT version FOREIGN KEY (id, n) REFERENCES numbered);
SELECT register('numbered', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', version_column => 'n');
CALL load('numbered', pairs('1a'), effective_at => jan(1));
CALL load('numbered', pairs('1c'), effective_at => jan(5));
INSERT INTO by_number VALUES (1, 2);
SELECT refused('23503', $$CALL load('numbered', pairs('1b'), restate => true, effective_at => jan(3))$$);
ALTER TABLE by_number DROP CONSTRAINT version, ADD FOREIGN KEY (id, n) REFERENCES numbered ON UPDATE CASCADE;
CALL load('numbered', pairs('1b'), restate => true, effective_at => jan(3));
SELECT n, v FROM by_number JOIN numbered USING (id, n);

-- The guard applies as ever, to the keys of the period.
CALL new_history_table('g');
CALL load('g', $$SELECT g AS id, 'a' AS v FROM generate_series(1, 30) g$$, effective_at => jan(1));
CALL load('g', pairs('1a'), effective_at => jan(9), max_missing => 1);
SELECT refused('22000', $$CALL load('g', pairs('1a'), effective_at => jan(5), restate => true)$$);
SELECT refused('22000', $$CALL load('g', pairs(''), effective_at => jan(10), restate => true)$$);
SELECT refused('42703', $$CALL load('g', 'SELECT generate_series(1, 30) AS id', effective_at => jan(5), restate => true)$$);
SELECT refused('21000', $$CALL load('g', pairs('1a 1b'), effective_at => jan(5), restate => true, missing => 'keep')$$);

-- Facts keep their surrogate keys: nothing is deleted to be joined, a split version keeps its key on its earliest
-- remaining piece, and one inside the period is changed in place.
CREATE TABLE dim (sk serial PRIMARY KEY, id int, v text);
CREATE TABLE fact (sk int REFERENCES dim ON DELETE CASCADE);
SELECT register('dim', key => '{id}');
SELECT count(*) FROM (VALUES ('1a', 1), ('1b', 5), ('1a', 7), ('1c', 20)) s(list, day), merge('dim', pairs(list), effective_at => jan(day));
INSERT INTO fact SELECT sk FROM dim;
CREATE TABLE dim_before AS TABLE dim;
CALL load('dim', pairs('1a'), restate => true, effective_at => jan(5), effective_until => jan(7));
SELECT spans('dim', 'sk, v');
CALL load('dim', pairs('1x'), restate => true, effective_at => jan(10), effective_until => jan(12));
CALL load('dim', pairs('1y'), restate => true, effective_at => jan(20), effective_until => jan(22));
SELECT spans('dim', 'CASE WHEN sk <= 4 THEN sk END, v');

-- A referenced version is not deleted, by restating or by its undo.
SELECT refused('23503', $$CALL load('dim', pairs('1'), delete_when => 'true', restate => true, effective_at => jan(5), effective_until => jan(7))$$);
INSERT INTO fact SELECT sk FROM dim WHERE v = 'x';
SELECT refused('23503', $$SELECT undo('dim', 5)$$);
DELETE FROM fact WHERE sk > 4;
SELECT undo('dim', 5), same_rows('TABLE dim_before', 'TABLE dim'), (SELECT count(*) FROM fact);

-- A version that was deleted comes back with its identity, and its generated column.
CREATE TABLE always (sk int GENERATED ALWAYS AS IDENTITY, id int, v text, loud text GENERATED ALWAYS AS (upper(v)) STORED);
SELECT register('always', key => '{id}');
CALL load('always', pairs('1a'), effective_at => jan(1));
CALL load('always', pairs('2b'), effective_at => jan(1), restate => true);
SELECT spans('known_at_run(NULL::always, 1)', 'sk, v, loud');
SELECT undo('always', 2);
SELECT spans('always', 'sk, v, loud');

-- undo does not take two versions for one because they regenerated the same value.
CREATE TABLE stamped (id int, v text, loader text DEFAULT 'nightly');
SELECT register('stamped', key => '{id}', regenerate => '{loader}');
SELECT count(*) FROM (VALUES ('1a', 1), ('1b', 3), ('1c', 5), ('1d', 7)) s(list, day), merge('stamped', pairs(list), effective_at => jan(day));
CREATE TABLE stamped_before AS TABLE stamped;
CALL load('stamped', pairs('1x'), restate => true, effective_at => jan(2), effective_until => jan(8));
SELECT undo('stamped', 5), same_rows('TABLE stamped_before', 'TABLE stamped');

-- Where the source brings the surrogate keys, a piece that is split off takes the default.
CREATE TABLE brought (sk serial PRIMARY KEY, id int, v text);
SELECT register('brought', key => '{id}');
CALL load('brought', $$SELECT 10 AS sk, 1 AS id, 'a' AS v$$, effective_at => jan(1));
CALL load('brought', $$SELECT 20 AS sk, 1 AS id, 'b' AS v$$, restate => true, effective_at => jan(3), effective_until => jan(5));
SELECT spans('brought', 'sk, v');

-- A version of no length inside the period does not pass for the key's last one.
CREATE TABLE dated (id int, v text, at timestamptz, n int, since timestamptz, until timestamptz);
SELECT register('dated', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', version_column => 'n', dated_by => 'at');
CALL load('dated', pairs('1a'), effective_at => jan(5));
CALL load('dated', pairs('2a'), effective_at => jan(5));
CALL load('dated', pairs('1b'), restate => true, effective_at => jan(1), effective_until => jan(9));
CALL load('dated', $$SELECT 1 AS id, 'c' AS v, jan(7) AS at$$, missing => 'keep', effective_at => jan(10));
SELECT n, v, since, until FROM dated WHERE id = 1 ORDER BY n;

-- Order columns are not consulted. A late snapshot makes no version for overwritten or untracked columns.
CREATE TABLE o (id int, v text, lsn int, seen int, name text, file text);
SELECT register('o', key => '{id}', order_column => 'lsn', overwrite => '{lsn, seen}', overwrite_all => '{name}', untracked => '{file}');
CREATE FUNCTION o(v text, n int) RETURNS text LANGUAGE sql
RETURN format($$SELECT 1 AS id, %L AS v, %s AS lsn, %2$s AS seen, 'name%2$s' AS name, 'file%2$s' AS file$$, v, n);
CALL load('o', o('a', 1), effective_at => jan(1));
CALL load('o', o('a', 5), effective_at => jan(5));
CALL load('o', o('a', 3), effective_at => jan(3), restate => true);
SELECT spans('o', 'v, seen, name, file');
CALL load('o', o('b', 2), effective_at => jan(2), restate => true);
SELECT spans('o', 'v, seen, name, file');
CALL load('o', 'SELECT 1 AS id, 0 AS seen', effective_at => jan(7), effective_until => jan(8), restate => true);
SELECT spans('o', 'v, seen, name, file');

-- Versions move between partitions.
CREATE TABLE parted (id int, v text, valid_from timestamptz, valid_to timestamptz, is_current boolean, run_id bigint, closed_run_id bigint)
PARTITION BY LIST (is_current);
CREATE TABLE present PARTITION OF parted FOR VALUES IN (true);
CREATE TABLE past PARTITION OF parted FOR VALUES IN (false);
SELECT register('parted', key => '{id}');
CALL load('parted', pairs('1a 2a'), effective_at => jan(1));
CALL load('parted', pairs('1b 2a'), effective_at => jan(5));
CALL load('parted', pairs('1a 2b'), effective_at => jan(5), restate => true);
SELECT tableoid::regclass, id, v FROM parted ORDER BY id, v;
SELECT undo('parted', 3);
SELECT tableoid::regclass, id, v FROM parted ORDER BY id, v;

-- A correction costs what its keys cost, and so does reading one key as it was known.
CREATE TABLE large (id int, v text) WITH (autovacuum_enabled = off);
SELECT register('large', key => '{id}');
CALL load('large', $$SELECT id, day::text AS v, jan(day) AS day FROM generate_series(1, 10000) id, generate_series(1, 5, 2) day$$, snapshot_column => 'day');
CALL load('large', $$SELECT id, 'late' AS v FROM generate_series(1, 10000) id$$, restate => true, effective_at => jan(2));
SELECT relation, scanned, rows_read <= 100 FROM unnest('{large, large_replaced}'::regclass[]) relation, unnest(ARRAY[
    $$CALL load('large', pairs('7x 5000y 20000z'), restate => true, effective_at => jan(2), effective_until => jan(4))$$,
    $$CALL load('large', pairs('8x'), scope => 'id IN (8, 9)', restate => true, effective_at => jan(2))$$,
    $$SELECT * FROM known_at_run(NULL::large, 3, '{"id": 77}')$$, $$SELECT erase('large', '{"id": 78}')$$]) statement, reads(relation, statement);

-- What cannot be restated.
SELECT refused('22023', format($$CALL load('t', pairs('1a'), %s)$$, options)) FROM unnest(ARRAY[
    'restate => true', 'effective_at => jan(5), effective_until => jan(6)',
    'restate => true, effective_at => jan(5), effective_until => jan(5)']) options;
SELECT refused_quietly('22023', $$CALL load('t', pairs('1a'), restate => true, effective_at => jan(5), effective_until => '3000-01-01')$$);
SELECT prune('g', jan(9));
SELECT refused('22023', $$CALL load('g', pairs('2x'), restate => true, effective_at => jan(5), effective_until => jan(20))$$);
CALL load('g', pairs('2x'), restate => true, effective_at => jan(9), effective_until => jan(20));
CREATE TABLE plain (id int PRIMARY KEY, v text);
CREATE TABLE flagged (id int, v text, live boolean);
SELECT register('plain', history => false), register('flagged', key => '{id}', current_column => 'live');
SELECT refused('22023', $$CALL load('plain', pairs('1a'), restate => true, effective_at => jan(1))$$);
SELECT refused('55000', $$CALL load('flagged', pairs('1a'), restate => true, effective_at => jan(1))$$);

\i :root/sql/support/teardown.psql
