-- Anonymous rows, and types that have a binary form or a cast to json of their own.
\set topic exotic_values
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- A row's fields are cast one by one, whatever the settings for text are.
CREATE TYPE reading AS (gone int, at timestamptz, x float8);
ALTER TYPE reading DROP ATTRIBUTE gone;
CREATE DOMAIN positive AS reading CHECK ((VALUE).x > 0);
CREATE TYPE labelled AS (label varchar(3), day date, r positive);
CREATE TABLE t (id int PRIMARY KEY, r reading, l labelled);
SELECT register('t', history => false);
CREATE TABLE s AS SELECT 1 AS id, timestamptz '2024-01-01 12:00+00' AS at, 0.1::float8 + 0.2 AS x;
BEGIN;
SET LOCAL DateStyle = 'SQL, DMY';
SET LOCAL TimeZone = 'Asia/Shanghai';
SET LOCAL extra_float_digits = 0;
CALL load('t', $$SELECT id, ROW(at, x) AS r, ROW('abc', '2024-02-03', ROW(at, x)) AS l FROM s
    UNION ALL SELECT 2, ROW(at::date, 7), ROW(NULL, '2024-02-03'::text, NULL) FROM s UNION ALL SELECT 3, NULL, NULL$$);
COMMIT;
SELECT * FROM t ORDER BY id;
SELECT refused('22001', $$CALL load('t', 'SELECT 1 AS id, ROW(''abcd'', NULL, NULL) AS l')$$);
SELECT refused('23514', $$CALL load('t', 'SELECT 1 AS id, ROW(NULL, NULL, ROW(now(), -1)) AS l')$$);
SELECT refused('42804', $$CALL load('t', 'SELECT 1 AS id, ROW(true, 1) AS r')$$);

-- This type stores trailing spaces, which are no part of its value.
SET client_min_messages = warning;
CREATE TYPE padded;
CREATE FUNCTION padded_in(cstring) RETURNS padded LANGUAGE internal IMMUTABLE STRICT AS 'textin';
CREATE FUNCTION padded_out(padded) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'textout';
CREATE FUNCTION padded_send(padded) RETURNS bytea LANGUAGE internal IMMUTABLE STRICT AS 'rtrim1';
CREATE TYPE padded (INPUT = padded_in, OUTPUT = padded_out, SEND = padded_send, LIKE = text);
CREATE EXTENSION citext;
RESET client_min_messages;
CREATE TABLE p (id int, v padded, vs padded[], c citext);
SELECT register('p', key => '{id}');
CALL load('p', $$SELECT 1 AS id, 'a' AS v, '{"b "}' AS vs, 'c' AS c$$);
CALL load('p', $$SELECT 1 AS id, 'a  ' AS v, '{b}' AS vs, 'c' AS c$$);
SELECT changed FROM merge('p', $$SELECT 1 AS id, 'A' AS v, '{b}' AS vs, 'C' AS c$$);
-- The client's encoding has no say.
SET client_encoding = 'LATIN1';
SELECT changed FROM merge('p', $$SELECT 1 AS id, chr(8364) AS c$$, absent_columns => 'keep');
SELECT chr(8364);
RESET client_encoding;

-- A value that its cast to json refuses is given as text.
CREATE FUNCTION padded_json(padded) RETURNS json LANGUAGE sql RETURN to_json($1::text::int);
CREATE CAST (padded AS json) WITH FUNCTION padded_json;
SELECT old_row - 'c', new_row - 'c' FROM merge('p', $$SELECT 1 AS id, '7' AS v, '{8}' AS vs$$, absent_columns => 'keep');
SELECT old_row - 'c', new_row - 'c' FROM changes('p', 5);
DROP TABLE p;
DROP EXTENSION citext;

\i :root/sql/support/teardown.psql
