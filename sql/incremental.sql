-- Batches into a history table: order_column, tiebreak_column, duplicates and delete_when.
\set topic incremental
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (id int, v text, at int);
SELECT register('t', key => '{id}', order_column => 'at');
CREATE FUNCTION batch(list text) RETURNS text LANGUAGE sql RETURN format('SELECT * FROM (VALUES %s) v(id, v, at)', list);

-- Only if newer. A row that is not newer is unchanged or stale; either way its key is not missing.
CALL load('t', batch($$(1, 'b', 3), (3, 'c', 3), (4, 'd', 3), (5, 'e', 3), (6, 'f', 3)$$), effective_at => jan(1));
SELECT action, key, changed FROM merge('t', batch($$(1, 'a', 2), (2, 'z', 1), (3, 'c', 3), (4, 'x', 3), (5, 'e', 4), (6, 'f', 2)$$),
    effective_at => jan(2)) ORDER BY key;
SELECT unchanged, stale, expired FROM runs WHERE run_id = 2;

-- NULL is an error in the source, and older than everything in the target.
SELECT refused('22023', $$CALL load('t', batch('(1, ''a'', NULL::int)'), missing => 'keep')$$);
SELECT refused('42703', $$CALL load('t', pairs('1a'), missing => 'keep')$$);
UPDATE t SET at = NULL WHERE id = 2;
CALL load('t', batch($$(2, 'y', -2147483648)$$), missing => 'keep', effective_at => jan(3));

-- A delete applies at an equal or greater value. Of a key with no current row it is unchanged.
CALL load('t', batch($$(1, 'del', 2), (3, 'del', 3), (4, 'del', 9), (99, 'del', 1)$$), delete_when => $$v = 'del'$$,
    missing => 'keep', effective_at => jan(4));
SELECT array_agg(id ORDER BY id) FROM t WHERE is_current;
CALL load('t', batch($$(3, 'del', 2), (4, 'del', 9)$$), delete_when => 'true', missing => 'keep', effective_at => jan(5));

-- A row older than the last version of an expired key is stale; a newer one brings the key back.
CALL load('t', batch($$(3, 'late', 2), (4, 'back', 10)$$), missing => 'keep', effective_at => jan(6));
SELECT id, v, at, is_current FROM t WHERE id IN (3, 4) ORDER BY id, at;

-- duplicates => 'last': the greatest order value, then the last read. The others are in no count.
SELECT refused('21000', $$CALL load('t', batch('(7, ''a'', 1), (7, ''b'', 2)'), missing => 'keep')$$);
SELECT refused('22023', $$CALL load('t', batch('(7, ''a'', 1)'), duplicates => 'first')$$);
SELECT action, new_row FROM merge('t',
    batch($$(7, 'a', 5), (7, 'b', 9), (7, 'c', 9), (7, 'd', 1), (1, 'del', 8), (1, 'x', 7), (5, 'del', 5), (5, 'y', 6)$$),
    duplicates => 'last', delete_when => $$v = 'del'$$, missing => 'keep') ORDER BY key;
SELECT inserted, updated, expired, unchanged, stale FROM runs WHERE run_id = 7;

-- With no order column the last read wins, also when it is the one that changes nothing.
CALL new_history_table('unordered');
CALL load('unordered', pairs('1a 2a 3a'));
SELECT action, new_row FROM merge('unordered', pairs('1b 2a 3a 1a 2b 3a 4a 4b'), duplicates => 'last') ORDER BY key;

-- Of a delete only key and order are read, so its other values need not fit. A NULL condition is no delete.
CREATE TABLE typed (id int, n int NOT NULL);
SELECT register('typed', key => '{id}');
CALL load('typed', 'SELECT generate_series(1, 3) AS id, 0 AS n');
SELECT * FROM merge('typed', $$SELECT * FROM (VALUES (1, 'junk', 'D'), (2, '5', NULL), (3, '0', 'U')) v(id, n, op)$$,
    delete_when => $$op = 'D'$$, missing => 'expire') ORDER BY key;
SELECT refused('21000', $$CALL load('typed', 'SELECT 2 AS id, unnest(ARRAY[true, false]) AS gone', delete_when => 'gone', missing => 'keep')$$);

-- The order column in overwrite makes no version by itself; the tiebreak orders equal values, by their type.
CREATE TABLE feed (id int, v text, at date, lsn pg_lsn);
SELECT register('feed', key => '{id}', order_column => 'at', tiebreak_column => 'lsn', overwrite => '{at,lsn}');
SELECT p, (SELECT action FROM merge('feed', 'SELECT 1 AS id, $1 AS v, $2 AS at, $3 AS lsn', params => p))
FROM (VALUES ('{a,2024-01-02,0/9}'::text[]), ('{a,2024-01-03,0/9}'), ('{b,2024-01-03,0/10}'), ('{c,2024-01-03,0/F}'),
    ('{d,2024-01-02,1/0}'), ('{e,2024-01-04,0/1}')) v(p);
SELECT new_row FROM merge('feed', $$SELECT 1 AS id, lsn AS v, '2024-01-05' AS at, lsn FROM unnest('{0/2,0/A,0/3}'::text[]) lsn$$,
    duplicates => 'last');

-- Among duplicates of equal order the last read wins, also over one that equals the stored row.
CREATE TABLE tied (id int, v text, at int);
SELECT register('tied', key => '{id}', order_column => 'at');
CALL load('tied', batch($$(1, 'a', 5), (2, 'a', 5), (3, 'a', 5), (4, 'a', 5)$$));
CALL load('tied', batch($$(1, 'a', 5), (1, 'b', 5), (2, 'b', 5), (2, 'a', 5), (3, 'del', 5), (3, 'a', 5), (4, 'a', 5), (4, 'del', 5)$$),
    duplicates => 'last', delete_when => $$v = 'del'$$, missing => 'expire');
SELECT array_agg(id || v ORDER BY id) FROM tied WHERE is_current;

\i :root/sql/support/teardown.psql
