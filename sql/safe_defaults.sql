-- Calls that would write a wrong history are refused, or put right, without any option.
\set topic safe_defaults
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- A batch with deletes is not taken for a snapshot. A plain table keeps missing rows anyway.
CALL new_history_table('t');
CALL load('t', $$SELECT g AS id, 'a' AS v FROM generate_series(1, 80) g$$, effective_at => jan(1));
SELECT refused('22023', $$CALL load('t', pairs('1-'), delete_when => $q$v = '-'$q$)$$);
SELECT refused('22023', $$CALL load('t', 'SELECT id, v FROM t', delete_when => 'false', dry_run => true)$$);
CALL load('t', pairs('1-'), delete_when => $$v = '-'$$, missing => 'keep', dry_run => true);
CALL load('t', 'SELECT id, v FROM t WHERE id > 1', delete_when => 'id = 2', missing => 'expire', dry_run => true);
CREATE TABLE plain (id int PRIMARY KEY, v text, n int);
SELECT register('plain', history => false);
CALL load('plain', pairs('1a 2-'), delete_when => $$v = '-'$$);

-- The guard: more than 10 rows, and at least half.
SELECT refused('22000', $$CALL load('t', pairs('1a'))$$);
CREATE FUNCTION guarded(total int, kept int) RETURNS boolean LANGUAGE sql
RETURN refused_quietly('22000', format($$CALL load('t', 'SELECT id, v FROM t WHERE id <= %s', scope => 'id <= %s')$$, kept, total)) = '22000';
SELECT total, kept, guarded(total, kept) FROM (VALUES (11, 1), (12, 1), (22, 11), (23, 12), (80, 40), (80, 41), (1, 0)) v(total, kept);

-- Partial rows of one key give what they would give one by one.
INSERT INTO plain VALUES (2, 'a', 10), (3, 'a', 10);
SELECT key, new_row FROM merge('plain', $$SELECT * FROM (VALUES (2, NULL, 11), (3, 'x', 1), (2, 'b', NULL), (3, NULL, 2),
    (4, 'new', NULL), (3, NULL, NULL), (4, NULL, 4)) v(id, v, n)$$, skip_nulls => true, duplicates => 'last') ORDER BY key;

-- With an order column: not from rows that are no newer than the stored one, nor from before a delete.
CREATE TABLE ordered (id int PRIMARY KEY, v text, n int, lsn int);
INSERT INTO ordered VALUES (1, 'stored', 0, 10), (2, 'stored', 0, 10);
SELECT register('ordered', history => false, order_column => 'lsn');
CALL load('ordered', $$SELECT * FROM (VALUES (1, NULL, 3, 30), (1, 'old', 1, 5), (2, NULL, 2, 40), (2, '-', NULL, 30), (2, 'gone', 1, 20),
    (3, NULL, NULL, 3), (3, 'second', NULL, 2), (3, 'first', 1, 1)) v(id, v, n, lsn)$$,
    skip_nulls => true, duplicates => 'last', delete_when => $$v = '-'$$);
SELECT rows_of('ordered');

-- A renamed source column is noticed, and nothing is added.
CREATE TABLE shop (id int, city text, size int DEFAULT 7);
SELECT register('shop', key => '{id}');
CALL load('shop', $$SELECT 1 AS id, 'Leeds' AS city, 1 AS size$$, effective_at => jan(1));
SELECT refused('42703', $$CALL load('shop', 'SELECT 1 AS id, ''York'' AS town, 1 AS size', extra_columns => 'add')$$);
SELECT refused('42703', $$CALL load('shop', 'SELECT 1 AS id, ''York'' AS ciyt', extra_columns => 'ignore')$$);
SELECT refused('22023', $$CALL load('shop', 'SELECT 1 AS id', absent_columns => 'default')$$);
SELECT columns_of('shop');

-- A batch may lack columns, and does not count as the previous snapshot. Nor does an undone run.
CALL load('shop', 'SELECT 1 AS id, 2 AS size', missing => 'keep', effective_at => jan(2));
SELECT refused('42703', $$CALL load('shop', 'SELECT 1 AS id, 2 AS size')$$);
CALL load('shop', 'SELECT 1 AS id, 3 AS size', absent_columns => 'keep', effective_at => jan(3));
CALL load('shop', 'SELECT 1 AS id, 3 AS size', effective_at => jan(4));
SELECT undo('shop', 3);
SELECT refused_quietly('42703', $$CALL load('shop', 'SELECT 1 AS id, 2 AS size')$$);

-- 'null' clears them, also in place of a default.
SELECT action, changed, new_row FROM merge('shop', 'SELECT generate_series(1, 2) AS id', absent_columns => 'null', effective_at => jan(5)) ORDER BY key;
SELECT action, changed, new_row FROM changes('shop', 5) ORDER BY key;
CALL load('shop', 'SELECT generate_series(1, 2) AS id', absent_columns => 'null', effective_at => jan(6));
SELECT new_row FROM merge('plain', 'SELECT 2 AS id, NULL AS v', absent_columns => 'null', skip_nulls => true);

-- A column of the target that is renamed or dropped is not absent.
CALL load('shop', $$SELECT 1 AS id, 'Hull' AS city, 1 AS size$$, effective_at => jan(7));
ALTER TABLE shop RENAME city TO town;
ALTER TABLE shop DROP size;
CALL load('shop', $$SELECT 1 AS id, 'Hull' AS town$$, effective_at => jan(8));

-- Empty rows are left out, so a source of nothing else is empty. A lone NULL is a key, and so is one beside a value.
CALL new_history_table('sheet');
CALL load('sheet', $$SELECT * FROM (VALUES (NULL, NULL), (1, 'a'), (NULL, NULL)) v(id, v)$$, effective_at => jan(1));
SELECT refused('22000', $$CALL load('sheet', 'SELECT NULL AS id, NULL AS v')$$);
SELECT action, new_row FROM merge('sheet', 'SELECT NULL AS id', missing => 'keep', dry_run => true);
SELECT action, new_row FROM merge('sheet', $$SELECT NULL AS id, 'a' AS v$$, missing => 'keep', dry_run => true);
CALL load('ordered', 'SELECT NULL AS id, NULL AS lsn');

-- register does not drop a setting that the call forgot.
CREATE TABLE item (id int, v text, seen int, file text);
SELECT register('item', key => '{id}', overwrite => '{seen}', open_end => '9999-12-31');
SELECT refused('22023', $$SELECT register('item', key => '{id}', untracked => '{file}')$$);
SELECT register('item', key => '{id}', overwrite => '{seen}', open_end => '9999-12-31', untracked => '{file}');
SELECT register('item', key => '{id}', open_end => '9999-12-31', replace => true);
SELECT overwrite, untracked, open_end FROM tables WHERE target = 'item'::regclass;

-- Nor does it take an open_end under which current rows would count as closed.
CREATE TABLE dim (id int, v text, since date, until date);
SELECT register('dim', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', open_end => '9999-12-31');
CALL load('dim', pairs('1a'), effective_at => jan(1));
SELECT refused('22023', $$SELECT register('dim', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', replace => true)$$);
SELECT refused('22023', $$SELECT register('dim', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', open_end => 'infinity')$$);

-- A date is the table's date for every reader, and the midnight of another day is refused.
CREATE TABLE ny (id int, v text, since date, until date);
SELECT register('ny', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', time_zone => 'America/New_York');
SELECT refused('22023', $$CALL load('ny', pairs('1a'), effective_at => date '2024-03-01')$$);
CALL load('ny', pairs('1a'), effective_at => '2024-03-01 America/New_York');
CALL load('ny', pairs('1b'), effective_at => '2024-03-05 12:00');
SELECT refused('22023', $$CALL load('ny', pairs('1c'), restate => true, effective_at => '2024-03-02 12:00', effective_until => '2024-03-04')$$);
SET TimeZone = 'Europe/Berlin';
SELECT v, since FROM ny WHERE as_of(ny, date '2024-03-05');
SELECT v FROM ny WHERE as_of(ny, timestamp '2024-03-05 00:00');
SELECT day, v FROM (VALUES (date '2024-02-29'), ('2024-03-01'), ('2024-03-04'), ('2024-03-05')) d(day) LEFT JOIN ny ON as_of(ny, day) ORDER BY 1;
SELECT refused('22023', $$SELECT v FROM ny WHERE as_of(ny, timestamptz '2024-03-05')$$);
SELECT refused('22023', $$SELECT v FROM ny WHERE as_of(ny, '2024-03-05')$$);
SELECT v FROM ny WHERE as_of(ny, timestamptz '2024-03-05 03:00');
SET TimeZone = 'America/Los_Angeles';
SELECT v FROM ny WHERE as_of(ny, timestamptz '2024-03-05');
SET TimeZone = 'UTC';

-- A new column is filled in from rows that are as new as the stored ones, but not from older ones.
CREATE TABLE car (id int, at timestamptz);
CREATE TABLE car_plain (LIKE car);
CREATE TABLE car_events (LIKE car);
SELECT register('car', key => '{id}', order_column => 'at'), register('car_plain', key => '{id}', order_column => 'at', history => false),
    register('car_events', key => '{id}', order_column => 'at', event_time => true);
CREATE FUNCTION on_each_kind(source text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' ', target, action, changed, new_row - 'at')
    FROM unnest('{car, car_plain, car_events}'::regclass[]) WITH ORDINALITY t(target, n),
        merge(target, source, missing => 'keep', extra_columns => 'add') ORDER BY n, key
$$;
SELECT count(*) FROM on_each_kind('SELECT generate_series(1, 3) AS id, jan(2) AS at');
SELECT on_each_kind($$SELECT 1 AS id, jan(2) AS at, 'red' AS colour$$);
SELECT on_each_kind($$SELECT 2 AS id, jan(2) AS at, 'blue' AS colour$$);
SELECT on_each_kind($$SELECT 3 AS id, jan(1) AS at, 'older' AS colour$$);
SELECT id, colour, run_id FROM car ORDER BY id;
SELECT spans('car_events', 'colour');
CALL load('car', $$SELECT 1 AS id, jan(2) AS at, 'green' AS colour$$, missing => 'keep');

-- A replay that differs from a column's default is told which column it is.
ALTER TABLE car_events ADD doors int DEFAULT 4;
SELECT refused('21000', $$CALL load('car_events', 'SELECT 1 AS id, jan(2) AS at, ''red'' AS colour, NULL AS doors')$$);

-- A unique value may be handed on, in either order of the source. A swap needs a deferrable constraint.
CREATE TABLE account (id int PRIMARY KEY, v text UNIQUE);
INSERT INTO account VALUES (1, 'x'), (2, 'y');
SELECT register('account', history => false);
CALL load('account', pairs('2z 1y'));
CALL load('account', pairs('1x 2y'));
SELECT refused('23505', $$CALL load('account', pairs('1y 2x'))$$);
ALTER TABLE account DROP CONSTRAINT account_v_key, ADD UNIQUE (v) DEFERRABLE;
CALL load('account', pairs('1y 2x'));

-- A live table that others reference is led to a second table.
CREATE TABLE product (id int PRIMARY KEY, v text);
CREATE TABLE sale (product int REFERENCES product);
SELECT refused('22023', $$SELECT register('product', key => '{id}')$$);

-- A version that was split by hand, with its run ids copied.
CALL new_history_table('by_hand');
CALL load('by_hand', pairs('1a'), effective_at => jan(1));
CALL load('by_hand', pairs('1b'), effective_at => jan(9));
INSERT INTO by_hand SELECT id, 'fixed', jan(5), valid_to, is_current, run_id, closed_run_id FROM by_hand WHERE v = 'a';
UPDATE by_hand SET valid_to = jan(5) WHERE v = 'a';
SELECT * FROM verify('by_hand');
SELECT refused('55000', $$SELECT undo('by_hand', 2)$$);

-- Nor does undo reopen a version across a later one that it does not delete.
UPDATE by_hand SET run_id = NULL, closed_run_id = NULL WHERE v = 'fixed';
SELECT refused('55000', $$SELECT undo('by_hand', 2)$$);

\i :root/sql/support/teardown.psql
