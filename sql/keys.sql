-- Keys match by their type's equality and collation, and NULL matches NULL.
\set topic keys
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION citext;
CREATE TYPE mood AS ENUM ('sad', 'fine');
CREATE TYPE amount AS (n numeric, unit text);
CREATE DOMAIN code AS citext;

-- Loads the keys one and other, then respelled (equal to one) and other with a new value, by each way of finding rows.
CREATE FUNCTION rekey(type text, one text, respelled text, other text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    source CONSTANT text := format('SELECT k::%s, v FROM (VALUES ($1, ''1''), ($2, $3), (NULL, ''1'')) s(k, v)', type);
    results text[];
    way text;
BEGIN
    FOREACH way IN ARRAY '{scan,lookup}'::text[] LOOP
        PERFORM set_config('merge_history.find_rows', way, true);
        EXECUTE format('CREATE TABLE keyed (k %s, v text)', type);
        PERFORM register('keyed', key => '{k}');
        PERFORM merge('keyed', source, params => ARRAY[one, other, '1']);
        results := results || (SELECT string_agg(concat(action, ' ', changed), ', ' ORDER BY changed)
            FROM merge('keyed', source, params => ARRAY[respelled, other, '2'], missing => 'keep'));
        ASSERT refused_quietly('21000', format('CALL load(''keyed'', %L, params => %L)', source, ARRAY[one, respelled, '1'])) = '21000';
        ASSERT NOT EXISTS (SELECT FROM verify('keyed'));
        DROP TABLE keyed;
    END LOOP;
    ASSERT results[1] = results[2], results::text;
    RETURN results[1];
END $$;

-- The same key with the same content: only the other key's value changed.
SELECT type, rekey(type, one, respelled, other) FROM (VALUES
    ('bigint', '4294967297', '4294967297', '1'),
    ('numeric', '1.0', '1.000', '1.001'),
    ('numeric', 'NaN', 'nan', 'Infinity'),
    ('float8', '0', '-0', '1e-300'),
    ('float4', 'NaN', '-NaN', 'Infinity'),
    ('text', 'a', 'a', 'a '),
    ('varchar(5)', '', '', ' '),
    ('char(3)', 'a', 'a  ', 'A'),
    ('name', 'a', 'a', 'b'),
    ('boolean', 't', 'yes', 'f'),
    ('uuid', 'a0000000-0000-0000-0000-000000000001', 'A0000000000000000000000000000001', 'a0000000000000000000000000000002'),
    ('timestamptz', '2024-01-01 00:00+00', '2024-01-01 03:00+03', 'infinity'),
    ('bytea', '\x00', '\000', '\x0000'),
    ('inet', '10.0.0.1', '10.0.0.1/32', '10.0.0.1/8'),
    ('mood', 'sad', 'sad', 'fine'),
    ('money', '1', '$1.00', '1.01'),
    ('bit(3)', '101', '101', '100'),
    ('varbit', '10', '10', '100'),
    ('tsvector', 'a b', 'b a', 'a c'),
    ('money[]', '{1}', '{1.00}', '{1,NULL}'),
    ('int[]', '{1,NULL}', '{1, null}', '{}'),
    ('numeric[]', '{1.0}', '{1.00}', '{{1}}'),
    ('numrange', '[1.0,2)', '[1,2.00)', '[1,2]'),
    ('amount', '(1.0,)', '(1.00,)', '(,)'),
    ('jsonb', '{"a": 1.0}', '{"a":1}', 'null')) v(type, one, respelled, other);

-- The same key, spelled differently: a change like any other.
SELECT type, rekey(type, one, respelled, other) FROM (VALUES
    ('citext', 'Ann', 'ANN', 'Anna'),
    ('code', 'Ann', 'ANN', 'Anna'),
    ('citext[]', '{Ann}', '{ANN}', '{Anna}'),
    ('interval', '1 day', '24 hours', '25 hours')) v(type, one, respelled, other);

-- A collation that ignores case and accents, on servers built with ICU.
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') THEN
        RETURN;
    END IF;
    CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
    ASSERT rekey('text COLLATE loose', 'cafe', 'Café', 'tea') = 'updated {k}, updated {v}';
    CREATE TABLE loose_value (id int, v text COLLATE loose);
    PERFORM register('loose_value', key => '{id}');
    PERFORM merge('loose_value', pairs('1cafe'));
    ASSERT (SELECT changed FROM merge('loose_value', pairs('1Café'))) = '{v}';
END $$;

-- NULL parts match each other and differ from ''; joined values do not collide.
CREATE TABLE two (a text, b text, v int);
SELECT register('two', key => '{a,b}');
CREATE TABLE two_source AS SELECT a, b, 0 AS v
FROM (VALUES ('7', NULL), ('7', ''), (NULL, '7'), ('', '7'), (NULL, NULL), ('4', '56')) v(a, b);
CALL load('two', 'two_source');
CALL load('two', 'two_source');
SELECT action, key FROM merge('two', $$SELECT '45' AS a, '6' AS b$$, missing => 'keep');
SET merge_history.find_rows = lookup;
SELECT action, key FROM merge('two', $$SELECT a, b, 1 AS v FROM two_source WHERE a IS NULL OR b IS NULL$$,
    missing => 'keep') ORDER BY key;
RESET merge_history.find_rows;
SELECT count(*) FROM two WHERE is_current;
SELECT refused('21000', $$CALL load('two', 'SELECT ''7'' AS a, NULL AS b FROM generate_series(1, 2)')$$);
SELECT refused('23505', $$INSERT INTO two VALUES ('7', NULL)$$);

-- A key stored compressed matches the same key built in memory.
CREATE TABLE long_key (k text, v int);
SELECT register('long_key', key => '{k}');
CALL load('long_key', $$SELECT repeat('ab', 5000) AS k, 1 AS v$$);
SELECT pg_column_size(k) < 1000 FROM long_key;
CALL load('long_key', $$SELECT repeat('ab', 5000) AS k, 2 AS v$$);

\i :root/sql/support/teardown.psql
