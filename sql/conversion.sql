-- Source values become the target's type as in an INSERT, before they are compared.
\set topic conversion
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN cents AS numeric(5, 2);
CREATE TYPE mood AS ENUM ('sad', 'fine');
CREATE TYPE amount AS (n numeric(4, 1), unit text);
CREATE TABLE t (id int, n numeric(5, 2), i smallint, r real, s varchar(4), c char(3), b bit(3), at timestamp(0), d date,
    p positive, money cents, m mood, list numeric(3, 1)[], a amount, j jsonb, flag boolean, note text);
SELECT register('t', key => '{id}');

-- Rounded and padded once; the second run changes nothing.
CREATE VIEW typed AS SELECT 1::bigint AS id, 2.345 AS n, 2.5 AS i, 0.1::float8 AS r, 'abcd   ' AS s, 'x' AS c, B'101' AS b,
    timestamptz '2024-01-01 10:00:00.6+02' AS at, timestamp '2024-01-01 23:59' AS d, 5::bigint AS p, 1.005 AS money,
    'fine'::mood AS m, ARRAY[1.25, NULL] AS list, ROW(1.25, 'kg')::amount AS a, '{"a":  1}'::json AS j, true AS flag, 42 AS note;
SELECT new_row FROM merge('t', 'typed');
CALL load('t', 'typed');

-- The same row from an all-text staging table, through the input functions.
CREATE TABLE texts AS SELECT ' 1' AS id, '2.345'::varchar AS n, '3'::char(5) AS i, '0.1' AS r, 'abcd' AS s, 'x ' AS c, '101' AS b,
    '2024-01-01 08:00:00.6' AS at, '2024-01-01' AS d, '5' AS p, '1.005' AS money, 'fine' AS m, '{1.25,NULL}' AS list,
    '(1.25,kg)' AS a, '{"a":1}' AS j, 'yes' AS flag, '42' AS note;
CALL load('t', 'texts');

-- What does not fit is an error that names the column and the key, never a silent cut.
SELECT refused('22001', $$CALL load('t', 'SELECT 7 AS id, ''abcdef'' AS s')$$);
SELECT refused('22001', $$CALL load('t', 'SELECT 12345 AS s, 7 AS id')$$);
SELECT refused('22026', $$CALL load('t', 'SELECT 7 AS id, B''1010'' AS b')$$);
SELECT refused('22003', $$CALL load('t', 'SELECT 7 AS id, 1000 AS n')$$);
SELECT refused('22003', $$CALL load('t', 'SELECT 7 AS id, 40000 AS i')$$);
SELECT refused('22003', $$CALL load('t', 'SELECT 7 AS id, ARRAY[100] AS list')$$);
SELECT refused('23514', $$CALL load('t', 'SELECT 7 AS id, 0 AS p')$$);
SELECT refused('23514', $$CALL load('t', 'SELECT 7 AS id, ''0'' AS p')$$);
SELECT refused('22P02', $$CALL load('t', 'SELECT 7 AS id, ''glad'' AS m')$$);
SELECT refused('22008', $$CALL load('t', 'SELECT 7 AS id, ''2024-02-30'' AS d')$$);
SELECT refused('22P02', $$CALL load('t', 'SELECT ''seven'' AS id')$$);
SELECT refused('22001', $$CALL load('t', 'SELECT 7 AS id, ''abcdef'' AS s', dry_run => true)$$);

-- Casts that only an explicit CAST would make are not made, even with no rows.
SELECT refused('42804', $$CALL load('t', 'SELECT 7 AS id, 1 AS flag')$$);
SELECT refused('42804', $$CALL load('t', 'SELECT 7 AS id, point(1, 2) AS n WHERE false', missing => 'keep')$$);

-- Keys are converted before they are matched.
CALL load('t', 'SELECT 1.4 AS id', absent_columns => 'keep');
SELECT refused('21000', $$CALL load('t', 'SELECT unnest(ARRAY[''1'', ''01'']) AS id')$$);

-- A NOT NULL domain: refused where the NULL would be stored, not where it is skipped or never read.
CREATE DOMAIN required AS text NOT NULL;
CREATE TABLE strict (id int, v required);
SELECT register('strict', key => '{id}');
CALL load('strict', pairs('1a 2b'));
SELECT refused('23502', $$CALL load('strict', pairs('1 2b'))$$);
SELECT refused('23502', $$CALL load('strict', 'SELECT 3 AS id', absent_columns => 'keep')$$);
CALL load('strict', pairs('1 2b'), skip_nulls => true);
CALL load('strict', pairs('1 2b'), delete_when => 'v IS NULL', missing => 'expire');

-- Values pass unharmed whatever the caller's output settings.
CREATE TABLE exact (id float8, x float8, d date, i interval, bytes bytea);
SELECT register('exact', key => '{id}');
CREATE VIEW exact_source AS SELECT 0.1::float8 + 0.2 AS id, 1 / 3::float8 AS x, date '2024-02-03' AS d,
    interval '-1 day +2 hours' AS i, '\x00ff5c'::bytea AS bytes;
SET merge_history.direct_writes = off;
SET extra_float_digits = -5;
SET DateStyle = 'SQL, DMY';
SET IntervalStyle = sql_standard;
CALL load('exact', 'exact_source');
CALL load('exact', 'exact_source', missing => 'keep');
SELECT same_rows('TABLE exact_source', 'SELECT id, x, d, i, bytes FROM exact'), x = 1 / 3::float8 FROM exact;

-- The fields of an interval say what a bare number means, as in COPY.
SET IntervalStyle = postgres;
CREATE TABLE spans (id int, minutes interval minute, years interval year);
SELECT register('spans', key => '{id}');
SELECT new_row FROM merge('spans', $$SELECT 1 AS id, '5' AS minutes, '2' AS years$$);

-- An anonymous record goes into a composite column.
SELECT new_row->'a' FROM merge('t', $$SELECT 1 AS id, ROW(2.25, 'a "b", c') AS a$$, absent_columns => 'keep');
SELECT refused('42846', $$CALL load('t', 'SELECT 1 AS id, ROW(1, 2, 3) AS a')$$);

-- Text meets the length limits of arrays and bit strings too.
CREATE TABLE limited (id int, codes varchar(2)[], bits varbit(2));
SELECT register('limited', key => '{id}');
SELECT refused('22001', $$CALL load('limited', 'SELECT 1 AS id, ''{abc}'' AS codes')$$);
SELECT refused('22001', $$CALL load('limited', 'SELECT 1 AS id, ''101'' AS bits')$$);

\i :root/sql/support/teardown.psql
