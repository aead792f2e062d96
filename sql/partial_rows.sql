-- rows, keys and skip_value: batches that say only some things about some keys.
\set topic partial_rows
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (id int, v text DEFAULT 'default', "Size" numeric(4,1), tags int[], doc jsonb, born date);
SELECT register('t', key => '{id}');

-- Fields match columns by name. An absent one gives the default, or keeps the stored value; null is NULL.
SELECT action, new_row FROM merge('t', effective_at => jan(1), rows => '[
    {"id": 1, "v": "a", "size": 1.25, "tags": [1, 2], "doc": {"a": [null]}, "born": "2000-01-31"},
    {"id": "2", "size": "3", "tags": "{3}", "doc": "text"}, {"id": 3, "v": null, "doc": null}]') ORDER BY key;
SELECT action, key, changed FROM merge('t', effective_at => jan(2),
    rows => '[{"id": 1, "v": null}, {"id": 2, "Size": 3.0}, {"id": 3, "born": "2001-01-01"}]') ORDER BY key;
SELECT id, v, "Size", doc IS NULL FROM t WHERE is_current ORDER BY id;

-- Missing keys stay, unless the call says otherwise.
CALL load('t', rows => '[]', dry_run => true);
CALL load('t', rows => '[{"id": 1}]', dry_run => true);
CALL load('t', rows => '[{"id": 1}]', missing => 'expire', absent_columns => 'keep', dry_run => true);
SELECT refused('22000', $$CALL load('t', rows => '[]', missing => 'expire')$$);
SELECT refused('22023', $$CALL load('t', rows => '[{"id": 1}]', scope => 'id < 3')$$);

-- The other options apply. One parameter carries the batch.
PREPARE batch (jsonb) AS SELECT action, key, changed FROM merge('t', rows => $1, delete_when => 'op = $1', params => '{d}',
    duplicates => 'last', dry_run => true) ORDER BY key;
EXECUTE batch('[{"id": 1, "op": "d"}, {"id": 2, "v": "x"}, {"id": 2, "born": "2002-02-02", "op": "u"}]');

SELECT action, key FROM merge('t', rows => '[{"id": 1, "gone": true}, {"id": 2, "gone": false}]', delete_when => 'gone', dry_run => true);
SELECT action, key FROM merge('t', rows => '[{"id": 1}, {"id": 2}]', delete_when => 'id > 1', dry_run => true);
BEGIN;
CALL load('t', rows => '[{"id": 1, "n": 1.5, "ok": true, "name": "x", "more": {"a": 1}, "odd\"; name": 1}]', extra_columns => 'add');
SELECT columns_of('t');
ROLLBACK;

-- No digit of a large number is lost.
CREATE TABLE big (id bigint PRIMARY KEY, n numeric, f float8, ok boolean, t text);
SELECT register('big', history => false);
CALL load('big', rows => '[{"id": 9007199254740993, "n": 0.12345678901234567890123, "f": 1e-7, "ok": true, "t": 1.50}]');
TABLE big;

SELECT refused('22023', $$CALL load('t')$$);
SELECT refused('22023', $$CALL load('t', 'SELECT 1 AS id', rows => '[]')$$);
SELECT refused('22023', $$CALL load('t', rows => '{"id": 1}')$$);
SELECT refused('22023', $$CALL load('t', rows => '[{"id": 1}, 2]')$$);
SELECT refused('22023', $$CALL load('t', rows => 'null')$$);
SELECT refused('42703', $$CALL load('t', rows => '[{"v": "a"}]')$$);
SELECT refused('42703', $$CALL load('t', rows => '[{"id": 1}, {"v": "a"}]')$$);
SELECT refused('42703', $$CALL load('t', rows => '[{"id": 1}, {"id": 2, "colour": "red"}]')$$);
SELECT refused('22P02', $$CALL load('t', rows => '[{"id": "one"}]')$$);
SELECT refused('21000', $$CALL load('t', rows => '[{"id": 1}, {"id": 1}]')$$);

-- keys: rows that it holds back are unchanged, and their keys are not missing.
CALL new_history_table('k');
CALL load('k', pairs('1a 2a 3a 4a'), effective_at => jan(1));
CALL load('k', pairs('1a 2a 3a'), effective_at => jan(2));
CALL load('k', pairs('1b 2a 4b 5b'), keys => 'new', effective_at => jan(3));
CALL load('k', pairs('1c 3c 6c'), keys => 'known', missing => 'keep', effective_at => jan(4));
CALL load('k', pairs('1-'), keys => 'new', missing => 'keep', delete_when => 'true', effective_at => jan(5));
CALL load('k', pairs('2-'), keys => 'known', missing => 'keep', delete_when => 'true', effective_at => jan(5));
SELECT spans('k');
SELECT refused('22023', $$CALL load('k', pairs('1a'), keys => 'old')$$);

-- skip_value keeps, while NULL clears. With nothing to keep it gives the default, and it may stand for any type.
CREATE TABLE toast (id int PRIMARY KEY, v text DEFAULT 'none', n int);
INSERT INTO toast VALUES (1, 'large', 1), (2, 'large', 2);
SELECT register('toast', history => false);
CALL load('toast', $$SELECT * FROM (VALUES (1, '__gone', '10'), (2, NULL, '__gone'), (3, '__gone', '__gone'), (4, '__GONE', NULL)) v(id, v, n)$$,
    skip_value => '__gone');
SELECT rows_of('toast');
CALL load('toast', rows => '[{"id": 1, "v": "__gone", "n": "__gone"}]', skip_value => '__gone');
CALL load('toast', $$SELECT 1 AS id, '__gone'::varchar(9) AS v, NULL AS n$$, skip_value => '__gone', skip_nulls => true);
CALL load('toast', $$SELECT 1 AS id, '' AS v$$, skip_value => '');

-- It is only a marker in data: a key that equals it is that key.
CREATE TABLE named (name text PRIMARY KEY, v text);
SELECT register('named', history => false);
SELECT new_row FROM merge('named', $$SELECT '-' AS name, '-' AS v$$, skip_value => '-');

\i :root/sql/support/teardown.psql
