-- Registering a table as another kind, or with another layout, than its earlier runs had.
\set topic registering_again
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- Plain to history: the unique index that register made gives way.
CREATE TABLE t (id int, v text);
SELECT register('t', key => '{id}', history => false);
CALL load('t', pairs('1a'), effective_at => jan(1));
CALL load('t', pairs('1b'), effective_at => jan(2));
SELECT register('t', key => '{id}', first_valid_from => jan(1), replace => true);
SELECT indexes_of('t');
CALL load('t', pairs('1c'), effective_at => jan(3));

-- The plain runs left nothing to go back to.
SELECT refused('55000', $$SELECT undo('t', 2)$$);
SELECT undo('t', 3);
SELECT rows_of('t');

-- History to plain, while each key has one row: the history columns become data.
SELECT register('t', key => '{id}', history => false, replace => true);
SELECT indexes_of('t');
SELECT action, changed, new_row->'run_id' FROM merge('t', pairs('1d'));

-- To event time only if each version starts at its event.
CREATE TABLE feed (id int, v text, at timestamptz);
SELECT register('feed', key => '{id}', order_column => 'at');
CALL load('feed', $$SELECT 1 AS id, 'a' AS v, jan(1) AS at$$, effective_at => jan(2));
SELECT refused('22023', $$SELECT register('feed', key => '{id}', order_column => 'at', event_time => true)$$);
UPDATE feed SET valid_from = at;
SELECT register('feed', key => '{id}', order_column => 'at', event_time => true);
CALL load('feed', $$SELECT 1 AS id, 'c' AS v, jan(5) AS at$$);
CALL load('feed', $$SELECT 1 AS id, 'b' AS v, jan(3) AS at$$);

-- And back, once no delete is remembered. Runs that spliced events cannot be undone.
CALL load('feed', 'SELECT 2 AS id, jan(1) AS at', delete_when => 'true');
SELECT refused('55000', $$SELECT register('feed', key => '{id}', order_column => 'at', replace => true)$$);
TRUNCATE feed_deletes;
SELECT register('feed', key => '{id}', order_column => 'at', replace => true);
SELECT to_regclass('feed_deletes');
SELECT refused('55000', $$SELECT undo('feed', 3)$$);
SELECT rows_of('feed');

-- A copy of a registered table's definition brings its columns and indexes, and gets no second set.
CALL new_history_table('original');
CREATE TABLE twin (LIKE original INCLUDING ALL);
SELECT register('twin', key => '{id}');
SELECT columns_of('twin') = columns_of('original'), count(*) FROM indexes_of('twin');

\i :root/sql/support/teardown.psql
