-- Returned rows are what to_jsonb() makes of the stored values.
\set topic returned_json
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TYPE mood AS ENUM ('glad', 'sad');
CREATE FUNCTION mood_json(m mood) RETURNS json LANGUAGE sql RETURN json_build_object('mood', m::text);
CREATE CAST (mood AS json) WITH FUNCTION mood_json(mood);
CREATE TYPE pair AS (x int, y text);
CREATE DOMAIN amount AS numeric(8, 2);
CREATE TABLE source (id int, "é" boolean, zz smallint, "B" bigint, a numeric, price amount, ratio float8, body text,
    code char(4), label varchar(9), day date, clock timestamp, instant timestamptz, span interval, doc jsonb, raw json,
    list int[], two pair, feeling mood, bytes bytea);
INSERT INTO source VALUES
    (1, true, -32768, -9223372036854775808, 1.500, 3, 0.1, E'a "b"\n\\ ü', 'x', '', '2024-02-29', '2024-01-01 10:00:00.5',
        '2024-01-01 10:00+02', '1 day', '{"a": [1, {"b": null}]}', '{"b": 1, "a": 2}', '{{1,NULL},{3,4}}', '(1,y)', 'glad', '\x00'),
    (2, false, 0, 10000, 'NaN', 0, 'Infinity', repeat('long', 50000), '', 'v', 'infinity', '-infinity',
        '0044-03-15 BC', '0', '"scalar"', 'null', '{}', '(,)', 'sad', ''),
    (3, NULL, 1, 0, '-Infinity', -0.5, 1e300, '', NULL, NULL, '0001-01-01 BC', NULL, 'infinity', NULL, '[]', '1.0', NULL, NULL, NULL, NULL),
    (4, NULL, NULL, NULL, 1e-300, NULL, 'NaN', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'null', NULL, NULL, NULL, NULL, NULL);
CREATE TABLE t (LIKE source);
SELECT register('t', key => '{id}');
SET TimeZone = 'Asia/Kolkata';
SET DateStyle = 'German';

CREATE TABLE inserted AS SELECT * FROM merge('t', 'source');
CREATE TABLE expired AS SELECT * FROM merge('t', 'SELECT * FROM source WHERE false', max_missing => 1);
SELECT same_rows('SELECT new_row FROM inserted', 'SELECT to_jsonb(source) FROM source'),
    same_rows('SELECT old_row FROM expired', 'SELECT to_jsonb(source) FROM source');
-- Finding a field depends on the order in which the fields are stored.
SELECT count(*) FROM inserted, jsonb_each(new_row) field WHERE new_row -> field.key = field.value;

\i :root/sql/support/teardown.psql
