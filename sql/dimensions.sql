-- untracked, overwrite_all, dated_by and inferred_column.
\set topic dimensions
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- An untracked column is stored with each version, but makes none, and writes nothing.
CREATE TABLE t (id int, v text, file text);
CREATE TABLE plain (LIKE t);
SELECT register('t', key => '{id}', untracked => '{file}'), register('plain', key => '{id}', untracked => '{file}', history => false);
CALL load('t', $$SELECT g AS id, 'a' AS v, 'monday' AS file FROM generate_series(1, 2) g$$, effective_at => jan(1));
SELECT action, key, changed FROM merge('t', $$SELECT *, 'tuesday' AS file FROM (VALUES (1, 'a'), (2, 'b')) v(id, v)$$, effective_at => jan(2));
SELECT spans('t', 'v, file');
CALL load('plain', $$SELECT id, 'a' AS v, 'monday' AS file FROM t WHERE is_current$$);
CALL load('plain', $$SELECT id, v, 'tuesday' AS file FROM t WHERE is_current$$);
SELECT rows_of('plain');

-- A spelling is fixed in every version, also along with a new version, and when a key returns.
CREATE TABLE item (id int, name text, price int);
SELECT register('item', key => '{id}', overwrite_all => '{name}');
CALL load('item', $$SELECT g AS id, 'Ketle' AS name, day AS price, jan(day) AS day FROM generate_series(1, 3) g, generate_series(1, 3) day
    WHERE (g, day) <> (3, 3)$$, snapshot_column => 'day');
CREATE VIEW fixed AS SELECT id, 'Kettle' AS name, CASE id WHEN 1 THEN 3 ELSE 4 END AS price FROM generate_series(1, 3) id;
SELECT action, key, changed FROM merge('item', 'fixed', effective_at => jan(4), dry_run => true) ORDER BY key;
SELECT DISTINCT name FROM item;
CALL load('item', 'fixed', effective_at => jan(4));
SELECT spans('item', 'name, price');
SELECT DISTINCT name FROM known_at_run(NULL::item, 1);
SELECT refused('55000', $$SELECT undo('item', 4)$$);
SELECT undo('item', 4, keep_overwritten => true);

-- Old values are lost even where the run counts nothing as overwritten.
CALL load('item', $$SELECT 2 AS id, 'Pot' AS name, 9 AS price$$, missing => 'keep', effective_at => jan(5));
SELECT refused_quietly('55000', $$SELECT undo('item', 5)$$);

-- A key that returns without the column has the one value that all its versions have.
CALL load('item', 'SELECT 3 AS id, 9 AS price', missing => 'keep', effective_at => jan(6));
SELECT spans('item', 'name, price');

-- So does one that is deleted and returns within one batch.
SELECT new_row FROM merge('item', delete_when => 'gone', duplicates => 'last', effective_at => jan(6),
    rows => '[{"id": 2, "gone": true}, {"id": 2, "price": 10}, {"id": 3, "name": "Kettle"}]');

-- Versions that restating replaced are overwritten too.
CALL load('item', 'SELECT 1 AS id, 7 AS price', restate => true, effective_at => jan(1), effective_until => jan(2));
CALL load('item', $$SELECT 1 AS id, 'Urn' AS name$$, missing => 'keep', effective_at => jan(7));
SELECT name, price FROM known_at_run(NULL::item, 1, '{"id": 1}');

-- dated_by: 1 changes at its own time, and the missing 2 ends at the run's.
CREATE TABLE d (id int, v text, updated_at timestamptz);
SELECT register('d', key => '{id}', order_column => 'updated_at', dated_by => 'updated_at');
CALL load('d', $$SELECT g AS id, 'a' AS v, jan(1) AS updated_at FROM generate_series(1, 2) g$$, effective_at => jan(1) + '6 h');
CALL load('d', $$SELECT 1 AS id, 'b' AS v, jan(2) AS updated_at$$, effective_at => jan(2) + '12 h');
SELECT spans('d');

-- 2 returns with its old time, and starts where it ended. A new key starts at its own time, however long ago.
CALL load('d', $$SELECT g AS id, 'a' AS v, jan(1) AS updated_at FROM generate_series(2, 3) g$$, missing => 'keep', effective_at => jan(3));
SELECT spans('d');

-- Never before the version that it closes. NULL is the run's time. An end is never before the start.
CREATE TABLE e (id int, v text, day date);
SELECT register('e', key => '{id}', dated_by => 'day', untracked => '{day}', time_zone => 'UTC');
CREATE PROCEDURE dated(list text, run_day int) LANGUAGE sql AS $$
    SELECT FROM merge('e', format($q$SELECT m[1]::int AS id, m[2] AS v, jan(nullif(m[3], '')::int)::date AS day
        FROM regexp_matches(%L, '(\d+)(\S)@(\d*)', 'g') m$q$, list), missing => 'expire', delete_when => $q$v = '-'$q$, effective_at => jan(run_day))
$$;
CALL dated('1a@5 2a@5 3a@20 4a@5 5a@5 6a@5 7a@20', 6);
CALL dated('1b@3 2b@ 4-@7 5-@4 6-@ 7b@', 9);
SELECT id, v, valid_from, valid_to FROM e ORDER BY id, run_id;
SELECT count(*) FROM verify('e');
SELECT undo('e', 2);
SELECT spans('e');

-- first_valid_from wins for a first version, and restating goes by its own period.
CREATE TABLE f (id int, v text, at timestamptz);
SELECT register('f', key => '{id}', dated_by => 'at', first_valid_from => jan(1));
CALL load('f', $$SELECT 1 AS id, 'a' AS v, jan(3) AS at$$, effective_at => jan(9));
CALL load('f', $$SELECT 1 AS id, 'b' AS v, jan(2) AS at$$, restate => true, effective_at => jan(4), effective_until => jan(6));
SELECT spans('f');

-- A fact before its row: the placeholder is never missing, and is filled in place.
CREATE TABLE dim (sk serial PRIMARY KEY, id int, v text, inferred boolean NOT NULL DEFAULT false);
CREATE TABLE fact (sk int REFERENCES dim);
SELECT register('dim', key => '{id}', inferred_column => 'inferred');
CALL load('dim', pairs('1a'), effective_at => jan(1));
CALL load('dim', rows => '[{"id": 1, "inferred": true}, {"id": 9, "v": "unknown", "inferred": true}]', effective_at => jan(2));
CALL load('dim', rows => '[{"id": 9, "v": "still unknown", "inferred": true}]', effective_at => jan(2));
INSERT INTO fact SELECT sk FROM dim;
CALL load('dim', pairs('1a'), effective_at => jan(3));
SELECT action, changed, new_row FROM merge('dim', pairs('1a 9real'), effective_at => jan(4));
SELECT spans('dim', 'sk, v, inferred');
CALL load('dim', pairs('1a'), effective_at => jan(5));

-- In one batch, a placeholder neither takes a real row's place nor lends it values.
SELECT action, new_row - 'sk' FROM merge('dim', duplicates => 'last', rows => '[{"id": 2, "v": "real"},
    {"id": 2, "v": "unknown", "inferred": true}, {"id": 1, "v": "unknown", "inferred": true}, {"id": 1}]');

-- Placeholders need no order value. A real row clears the flag even if it differs in nothing else.
CREATE TABLE o (id int PRIMARY KEY, v text, lsn int, guess char(1));
SELECT register('o', history => false, order_column => 'lsn', inferred_column => 'guess');
CALL load('o', $$SELECT generate_series(1, 2) AS id, 'Y' AS guess$$);
CALL load('o', 'SELECT 1 AS id, 5 AS lsn', missing => 'delete');
CALL load('o', $$SELECT * FROM (VALUES (3, 'real', 1, NULL), (3, NULL, NULL, 'Y')) v(id, v, lsn, guess)$$, duplicates => 'last');
SELECT rows_of('o');
SELECT refused('22023', $$CALL load('o', 'SELECT 4 AS id, NULL AS lsn, ''N'' AS guess')$$);

-- Settings that make no sense.
CREATE TABLE r (id int, v text, at timestamptz, p point, live boolean);
SELECT refused('22023', format($$SELECT register('r', key => '{id}', %s)$$, option)) FROM unnest(ARRAY[
    $$untracked => '{id}'$$, $$overwrite_all => '{id}'$$, $$untracked => '{v}', overwrite => '{v}'$$,
    $$overwrite_all => '{v}', overwrite => '{v}'$$, $$overwrite_all => '{v}', untracked => '{v}'$$, $$inferred_column => 'id'$$,
    $$inferred_column => 'live', tombstone_column => 'live'$$,
    $$history => false, dated_by => 'at'$$, $$history => false, overwrite_all => '{v}'$$, $$history => false, tombstone_column => 'live'$$]) option;
SELECT refused('22023', format($$SELECT register('r', key => '{id}', %s)$$, option))
FROM unnest(ARRAY[$$dated_by => 'v'$$, $$inferred_column => 'p'$$, $$tombstone_column => 'p'$$, $$period_column => 'at'$$]) option;
SELECT refused('55000', $$SELECT register('r', key => '{id}', dated_by => 'at', current_column => 'live')$$);
SELECT refused('42703', $$SELECT register('r', key => '{id}', untracked => '{nothing}')$$);
SELECT target, untracked, overwrite_all, dated_by, inferred_column FROM tables WHERE target::text IN ('item', 'e', 'dim') ORDER BY target::text;

\i :root/sql/support/teardown.psql
