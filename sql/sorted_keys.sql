-- Changed rows meet by sorting, so equal keys must sort together for every type, in memory and spilled.
\set topic sorted_keys
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION citext;
SELECT coalesce(max('"und-x-icu"'::text), '"default"') AS linguistic FROM pg_collation WHERE collname = 'und-x-icu' \gset

-- The key is an expression of g. Of 1,202 keys the second load lacks 100 and changes the rest, and it adds 100.
CREATE FUNCTION second_load(type text, key text, respelled text, memory text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    source CONSTANT text := 'SELECT (%s)::%s AS k, repeat($1, 500) AS v FROM
        (SELECT generate_series(%s) UNION ALL SELECT NULL) s(g) ORDER BY hashint4(g + ascii($1))';
    counts jsonb;
BEGIN
    PERFORM set_config('maintenance_work_mem', memory, true);
    EXECUTE format('CREATE TABLE keyed (k %s, v text)', type);
    PERFORM register('keyed', key => '{k}', history => false);
    CALL load('keyed', format(source, key, type, '-600, 600'), params => '{a}', summary => counts);
    CALL load('keyed', format(source, coalesce(respelled, key), type, '-500, 700'), params => '{b}', missing => 'delete',
        summary => counts);
    DROP TABLE keyed;
    RETURN format('%s inserted, %s updated, %s deleted', counts->'inserted', counts->'updated', counts->'deleted');
END $$;
SELECT second_load(type, key, respelled, memory), count(*) FROM unnest('{1MB,64MB}'::text[]) memory, (VALUES
    ('smallint', 'g * 40', NULL), ('int', 'g * 3000000', NULL), ('bigint', 'g * 13000000000000000', NULL),
    ('oid', 'g * 3000000', NULL), ('money', 'g', NULL),
    ('float8', $$CASE g WHEN 1 THEN 'NaN' ELSE g / 7::float8 END$$, $$CASE g WHEN 1 THEN '-NaN' ELSE -(-g / 7::float8) END$$),
    ('numeric', '(2 * g + 1 || ''e'' || g % 30)::numeric', '(2 * g + 1 || ''e'' || g % 30)::numeric * 1.000'),
    ('date', $$CASE g WHEN 1 THEN 'infinity' WHEN 2 THEN '-infinity' ELSE date '2000-01-01' + g END$$, NULL),
    ('timestamptz', $$timestamptz '2000-01-01' + g * interval '1 microsecond'$$, NULL),
    ('interval', $$g * interval '1 day'$$, $$g * interval '24 hours'$$),
    ('uuid', 'md5(g::text)', NULL), ('uuid', $$lpad(to_hex(g), 32, '0')$$, NULL),
    ('bytea', $$rtrim(int4send(g), '\x00')$$, NULL),
    ('text COLLATE "C"', $$CASE g WHEN 0 THEN '' ELSE chr(g + 601) END$$, NULL),
    ('text', $$repeat('a long common start ', 200) || g$$, NULL),
    ('text', $$'customer-' || lpad((g + 600)::text, 12, '0')$$, NULL),
    ('text COLLATE ' || :'linguistic', $$'customer ' || chr(65 + abs(g) % 58) || g$$, NULL),
    ('text COLLATE ' || :'linguistic', $$chr(65 + abs(g) % 58) || g$$, NULL),
    ('bpchar', 'g', $$g || '  '$$), ('citext', $$'a' || g$$, $$'A' || g$$), ('name', 'g', NULL)) v(type, key, respelled)
GROUP BY 1;

\i :root/sql/support/teardown.psql
