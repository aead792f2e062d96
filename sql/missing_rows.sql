-- Rows that the source lacks: missing, scope and the guard.
\set topic missing_rows
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('t');
CALL load('t', pairs(''));
CALL load('t', pairs('1a 2b 3c'));

-- An empty source is refused only where rows would go.
SELECT refused('22000', $$CALL load('t', pairs(''))$$);
SELECT refused('22000', $$CALL load('t', pairs(''), dry_run => true)$$);
SELECT refused('22000', $$CALL load('t', pairs(''), scope => 'id = 1')$$);
CALL load('t', pairs(''), missing => 'keep');
CALL load('t', pairs(''), scope => 'id > 3');
CALL load('t', pairs(''), max_missing => 1);
SELECT count(*) FILTER (WHERE is_current), count(*) FROM t;

-- The default guard: at least half, and more than 10.
CREATE FUNCTION first(n int) RETURNS text LANGUAGE sql RETURN format('SELECT generate_series(1, %s) AS id, NULL AS v', n);
CALL load('t', first(15));
CALL load('t', first(5), dry_run => true);
SELECT refused('22000', $$CALL load('t', first(4))$$);
CALL load('t', first(300));
CALL load('t', first(151), dry_run => true);
SELECT refused('22000', $$CALL load('t', first(150))$$);

-- New keys do not dilute it, and rows that delete_when names are not missing.
SELECT refused('22000', $$CALL load('t', 'SELECT generate_series(1001, 3000) AS id, NULL AS v')$$);
CALL load('t', first(300), delete_when => 'true', missing => 'expire', dry_run => true);

-- max_missing is a fraction of the current rows in scope, with no floor of 10.
CALL load('t', first(270), max_missing => 0.1, dry_run => true);
SELECT refused('22000', $$CALL load('t', first(269), max_missing => 0.1)$$);
SELECT refused('22000', $$CALL load('t', first(299), max_missing => 0)$$);
CALL load('t', first(300), max_missing => 0);
CALL load('t', first(295), scope => 'id > 290', max_missing => 0.5, dry_run => true);
SELECT refused('22000', $$CALL load('t', first(294), scope => 'id > 290', max_missing => 0.5)$$);
SELECT refused('22000', $$CALL load('t', first(190), scope => 'id > 180')$$);

-- Only rows in scope can be missing; a NULL scope is out of it.
CREATE TABLE shop (id int, region text, v text);
SELECT register('shop', key => '{id}');
CALL load('shop', $$SELECT * FROM (VALUES (1, 'east'), (2, 'east'), (3, 'west'), (4, NULL)) v(id, region)$$);
SELECT action, key FROM merge('shop', $$SELECT 1 AS id, 'east' AS region$$, scope => $$region = 'east'$$);

-- Matching is not limited by the scope: key 3 moves into it, key 4 changes outside it.
SELECT action, key, changed FROM merge('shop',
    $$SELECT * FROM (VALUES (1, 'east', NULL), (3, 'east', NULL), (4, NULL, 'x')) v(id, region, v)$$,
    scope => $$region = 'east'$$) ORDER BY key;

-- A scope may name the table, history columns and other tables.
CREATE TABLE closing AS SELECT 3 AS shop_id;
SELECT action, key FROM merge('shop', 'SELECT 1 AS id', absent_columns => 'keep',
    scope => 'run_id > 1 AND EXISTS (SELECT FROM closing WHERE shop_id = shop.id)');

SELECT refused('22023', $$CALL load('t', first(1), missing => 'delete')$$);
SELECT refused('22023', $$CALL load('t', first(1), missing => 'forget')$$);
SELECT refused('22023', $$CALL load('t', first(1), max_missing => 50)$$);
SELECT refused('22023', $$CALL load('t', first(1), max_missing => -0.1)$$);
SELECT refused('22023', $$CALL load('t', first(1), max_missing => 'NaN')$$);

\i :root/sql/support/teardown.psql
