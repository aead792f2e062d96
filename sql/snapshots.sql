-- Successive snapshots into the default layout: what merge and load return, and what is stored.
\set topic snapshots
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE staging (id int, name text, city text);
CREATE TABLE customer (LIKE staging);
SELECT register('customer', key => '{id}');
INSERT INTO staging VALUES (1, 'Ann', 'Oslo'), (2, 'Bob', NULL), (3, 'Cy', 'Rome');
SELECT * FROM merge('customer', 'staging', effective_at => jan(1)) ORDER BY key;

-- changed is in the table's order, not the source's.
SELECT * FROM merge('customer', $$SELECT * FROM (VALUES ('Bern', 'Anna', 1), (NULL, 'Bob', 2), ('Riga', 'Di', 4))
    v(city, name, id)$$, effective_at => jan(2)) ORDER BY key;
CALL load('customer', 'staging', effective_at => jan(3));
SELECT rows_of('customer');

-- An unchanged row is not written or locked: key 2 is as the first run left it.
SELECT id, xmax FROM customer WHERE run_id = 1 AND is_current;
CREATE TABLE before AS SELECT ctid AS place, xmin AS writer, xmax AS locker FROM customer;
SELECT count(*) FROM merge('customer', 'staging');
SELECT same_rows('TABLE before', 'SELECT ctid, xmin, xmax FROM customer');

-- Key 1 goes there and back, key 2 is absent once and returns the same, key 3 keeps its old NULL.
CALL new_history_table('t');
CALL load('t', pairs('1red 2a 3'), effective_at => jan(1));
CALL load('t', pairs('1blue 3x'), effective_at => jan(2));
CALL load('t', pairs('1red 2a 3x'), effective_at => jan(3));
SELECT rows_of('t');

-- Duplicates do not pass a first load, nor a later one, even where they are alike and unchanged.
CALL new_history_table('twice');
SELECT refused('21000', $$CALL load('twice', pairs('2z 1a 1b'))$$);
SELECT count(*) FROM twice;
SELECT refused('21000', $$SELECT merge('t', pairs('1red 2a 2a 3x'))$$);

-- The whole run happens, however few rows are fetched.
SELECT action FROM merge('twice', pairs('1a 2a 3a')) LIMIT 1;
SELECT (merge('twice', pairs('1b 2b 3b'))) IS NOT NULL LIMIT 1;
BEGIN;
DECLARE changed SCROLL CURSOR FOR SELECT action FROM merge('twice', pairs('1c 2c 3c'));
FETCH 1 FROM changed;
FETCH LAST FROM changed;
FETCH FIRST FROM changed;
COMMIT;
SELECT v, count(*) FROM twice GROUP BY v ORDER BY v;

-- From PL/pgSQL, and several runs in one statement, each seeing the one before.
DO $$
DECLARE
    counts jsonb;
BEGIN
    CALL load('twice', pairs('1c 2d'), summary => counts);
    RAISE NOTICE '%', counts;
    COMMIT;
    CALL load('twice', pairs('1c 2d'), summary => counts);
    RAISE NOTICE '%', counts;
END $$;
SELECT m.run_id, m.old_row, m.new_row
FROM unnest('{1x,1y,1z}'::text[]) list, merge('twice', pairs(list), missing => 'keep') m ORDER BY 1;
SELECT count(*) FROM verify('twice');

-- Awkward names, also those that generated SQL might use for itself.
CREATE TABLE "odd ""table""; --" ("order" int, "unit price" numeric, "ValidFrom" timestamptz, "Valid'To" timestamptz,
    "a""b" text, "$1" text, "%s" text, "名前" text, t int, s int, key int, "?column?" int);
SELECT register('"odd ""table""; --"', key => '{order}', valid_from_column => 'ValidFrom', valid_to_column => 'Valid''To');
CREATE VIEW "odd source" AS SELECT 1 AS "order", 2.5 AS "unit price", 'q' AS "a""b", 'r' AS "$1", 's' AS "%s",
    'ü' AS "名前", 1 AS t, 2 AS s, 3 AS key, 4;
CALL load('"odd ""table""; --"', '"odd source"', effective_at => jan(1));
SELECT * FROM merge('"odd ""table""; --"', 'SELECT 1 AS "order", 3 AS "unit price"', effective_at => jan(2), absent_columns => 'keep');
SELECT "unit price" FROM "odd ""table""; --" o WHERE as_of(o, jan(1));
SELECT count(*) FROM verify('"odd ""table""; --"');
SELECT prune('"odd ""table""; --"', jan(2)), erase('"odd ""table""; --"', '{"order": 1}');

CREATE TABLE found (found int, position int, c0 int, run int, opened int, e int, r int, source int);
SELECT register('found', key => '{found,position}', order_column => 'run', tiebreak_column => 'opened');
SET merge_history.direct_writes = off;
SELECT m.action FROM unnest('{1,2}'::text[]) run, merge('found',
    'SELECT 1 AS found, 2 AS position, 3 AS c0, $1 AS run, 5 AS opened, 6 AS e, 7 AS r, 8 AS source',
    params => ARRAY[run], missing => 'keep', delete_when => 'source = 0') m;
SELECT action, changed FROM changes('found', 2);
SELECT undo('found', 2), erase('found', '{"found": 1, "position": 2}');

\i :root/sql/support/teardown.psql
