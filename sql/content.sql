-- A change is a difference in content, for every type, however the value is stored.
\set topic content
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION citext;
CREATE EXTENSION hstore;
CREATE TYPE mood AS ENUM ('sad', 'fine');
CREATE TYPE amount AS (n numeric, unit citext, doc json);
CREATE DOMAIN price AS numeric;
CREATE DOMAIN prices AS price[];

-- Whether going from one value to the other is a change, which both ways of finding rows must agree on.
CREATE TABLE probe (id int);
SELECT register('probe', key => '{id}');
CREATE FUNCTION differs(type text, one text, other text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    source CONSTANT text := format('SELECT 1 AS id, $1::%s AS v', type);
    by_scan boolean;
BEGIN
    EXECUTE format('ALTER TABLE probe ADD v %s', type);
    PERFORM merge('probe', source, params => ARRAY[one]);
    ASSERT NOT EXISTS (SELECT FROM merge('probe', source, params => ARRAY[one])), type || ' differs from itself';
    SET LOCAL merge_history.find_rows = scan;
    by_scan := EXISTS (SELECT FROM merge('probe', source, params => ARRAY[other], dry_run => true));
    SET LOCAL merge_history.find_rows = lookup;
    ASSERT by_scan = EXISTS (SELECT FROM merge('probe', source, params => ARRAY[other], missing => 'keep')), type;
    ALTER TABLE probe DROP v;
    RETURN by_scan;
END $$;

-- Changes. Listed would be the pairs taken for the same.
SELECT count(*), array_agg(v) FILTER (WHERE NOT differs(type, one, other)) FROM (VALUES
    ('text', NULL, ''), ('text', '', NULL), ('text', 'cafe', 'Café'), ('text', 'a', 'a '), ('text', 'é', U&'e\0301'),
    ('citext', 'cafe', 'CAFE'), ('bpchar', 'a', 'a '), ('int', NULL, '0'), ('boolean', NULL, 'f'), ('bytea', '', '\x00'),
    ('numeric', '1', '-1'), ('numeric', '1', '10000'), ('numeric', '0.0001', '1'), ('numeric', 'NaN', 'Infinity'),
    ('numeric', 'Infinity', '-Infinity'), ('numeric', '0', 'NaN'), ('float8', '0.3', '0.30000000000000004'),
    ('json', '{"a": 1}', '{"a": 2}'), ('json', 'null', NULL), ('xml', '<a/>', '<b/>'),
    ('point', '(1,2)', '(1,2.0000001)'), ('polygon', '((0,0),(1,1),(1,0))', '((0,0),(2,1),(1,0))'),
    ('box', '(2,2),(0,0)', '(4,1),(0,0)'), ('circle', '<(0,0),1>', '<(5,5),1>'), ('path', '[(0,0),(1,1)]', '[(0,0),(2,2)]'),
    ('interval', '1 month', '30 days'), ('timetz', '12:00+00', '13:00+01'), ('mood', 'sad', 'fine'),
    ('tsvector', 'a:1', 'a:2'), ('hstore', 'a=>NULL', 'a=>""'), ('varbit', '1', '10'), ('name', 'a', 'b'),
    ('int[]', '{}', NULL), ('int[]', '{1,2}', '[0:1]={1,2}'), ('int[]', '{1,NULL}', '{NULL,1}'),
    ('numeric[]', '{1,2}', '{{1,2}}'), ('numeric[]', '{1}', '[2:2]={1}'), ('numeric[]', '{1,NULL}', '{NULL,1}'),
    ('text[]', '{ab,c}', '{a,bc}'), ('citext[]', '{a}', '{A}'), ('json[]', '{1}', '{2}'),
    ('numrange', '[1,2)', '[1,2]'), ('numrange', '(,1)', '(1,)'), ('numrange', 'empty', '(,)'),
    ('nummultirange', '{[1,2)}', '{[1,2),[3,4)}'),
    ('amount', '(1,kg,)', '(1,KG,)'), ('amount', '(,,)', NULL), ('amount', '(1,,1)', '(1,,2)'),
    ('jsonb', '1', '"1"'), ('jsonb', '1', '[1]'), ('jsonb', '[]', '{}'), ('jsonb', '{"a": null}', '{}'),
    ('jsonb', '[[1], 2]', '[[1, 2]]'), ('jsonb', '["ab", "c"]', '["a", "bc"]'), ('jsonb', 'true', 'false')
) v(type, one, other);

-- No changes. Listed would be the pairs taken for different.
SELECT count(*), array_agg(v) FILTER (WHERE differs(type, one, other)) FROM (VALUES
    ('text', NULL, NULL), ('char(3)', 'a', 'a  '), ('timestamptz', '2024-01-01 00:00+00', '2024-01-01 03:00+03'),
    ('numeric', '1.0', '1.00'), ('numeric', '0', '-0.000'), ('numeric', '1e4', '10000.0'), ('numeric', 'NaN', 'NaN'),
    ('numeric', '1', '1.' || repeat('0', 100)), ('price', '1.0', '1.00'),
    ('float8', 'NaN', '-NaN'), ('float8', '0', '-0'), ('float4', '0', '-0'), ('float8[]', '{0,NaN}', '{-0,-NaN}'),
    ('numeric[]', '{1.0,NULL}', '{1.00,NULL}'), ('prices', '{1.0}', '{1.00}'),
    ('numrange', '[1.0,2)', '[1,2.00)'), ('int4range', '[1,2]', '[1,3)'), ('nummultirange', '{[1.0,2)}', '{[1,2.0)}'),
    ('numrange[]', '{"[1.0,2)"}', '{"[1,2)"}'),
    ('amount', '(1.0,kg,1)', '(1.00,kg,1)'), ('amount[]', '{"(1.0,,)"}', '{"(1,,)"}'),
    ('jsonb', '{"a": [1.0], "b": 2}', '{"b": 2.00, "a": [1]}'), ('jsonb', '1.0', '1'), ('jsonb[]', '{1.0}', '{1}'),
    ('hstore', 'a=>1,b=>2', 'b=>2,a=>1'), ('tsquery', 'a & b', 'a&b'), ('inet', '::1', '0::1/128')
) v(type, one, other);

-- Neighbouring columns do not run together.
CREATE TABLE adjacent (id int, a text, b text);
SELECT register('adjacent', key => '{id}');
SELECT m.changed FROM (VALUES (ARRAY['ab', 'c']), ('{a,bc}'), ('{x,NULL}'), ('{NULL,x}'), ('{"",x}'), ('{x,""}')) v(p),
    merge('adjacent', 'SELECT 1 AS id, $1 AS a, $2 AS b', params => p) m ORDER BY m.run_id;

-- Compressed, out of line or in memory, a value is the same value.
CREATE TABLE packed (id int, body text, list numeric[], doc jsonb, note text);
CREATE TABLE spread (id int, body text, list numeric[], doc jsonb);
ALTER TABLE spread ALTER body SET STORAGE EXTERNAL, ALTER list SET STORAGE EXTERNAL, ALTER doc SET STORAGE EXTERNAL;
CREATE VIEW fresh AS SELECT id, repeat('x', n) AS body, array_fill(1.5, ARRAY[n / 10]) AS list,
    jsonb_build_object('a', repeat('y', n)) AS doc FROM (VALUES (1, 100), (2, 9000), (3, 400000)) v(id, n);
INSERT INTO spread TABLE fresh;
SELECT register('packed', key => '{id}');
CALL load('packed', 'fresh');
SELECT id, pg_column_compression(p.body), pg_column_compression(s.body) FROM packed p JOIN spread s USING (id) ORDER BY id;
CALL load('packed', 'spread');
CALL load('packed', 'fresh');
SELECT key, changed FROM merge('packed', $$SELECT id, left(body, -1) || 'z' AS body, list, doc FROM spread$$) ORDER BY key;

-- A new version owns its out-of-line values: it outlives the source and the version that it was copied from.
CALL load('packed', 'spread');
CALL load('packed', $$SELECT id, 'touched' AS note FROM fresh$$, absent_columns => 'keep');
DROP TABLE spread;
DELETE FROM packed WHERE NOT is_current;
VACUUM packed;
SELECT same_rows('TABLE fresh', 'SELECT id, body, list, doc FROM packed');

-- A composite stored before its type gained or lost a field, and an array with an unused NULL bitmap.
CREATE TYPE growing AS (a int, gone text);
CREATE TABLE grown (id int, g growing, list int[]);
SELECT register('grown', key => '{id}');
CALL load('grown', $$SELECT 1 AS id, '(1,x)' AS g, '{1,NULL}' AS list$$);
UPDATE grown SET list[2] = 2;
ALTER TYPE growing DROP ATTRIBUTE gone, ADD ATTRIBUTE b text;
CALL load('grown', $$SELECT 1 AS id, '(1,)' AS g, '{1,2}' AS list$$);

\i :root/sql/support/teardown.psql
