-- erase forgets a key, prune forgets the past.
\set topic erase_and_prune
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION citext;
CREATE TABLE t (sk serial PRIMARY KEY, id int, v text);
SELECT register('t', key => '{id}');
CALL load('t', pairs('1a 9a'), effective_at => jan(1));
CALL load('t', pairs('1b 9b'), effective_at => jan(2));
CALL load('t', pairs('1c 9c'), effective_at => jan(3));
CALL load('t', pairs('1d 9c'), effective_at => jan(4));

-- Referenced versions stay, also when a partitioned table references them.
CREATE TABLE fact (sk int REFERENCES t ON DELETE CASCADE) PARTITION BY HASH (sk);
CREATE TABLE fact_0 PARTITION OF fact FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO fact SELECT sk FROM t WHERE id = 9 AND v = 'a';
SELECT refused('23503', $$SELECT erase('t', '{"id": 9}')$$);
SELECT refused('23503', $$SELECT prune('t', jan(2))$$);
DELETE FROM fact;

-- An erased key stays gone through an undo.
SELECT erase('t', '{"id": 9}');
SELECT erase('t', '{"id": 9}');
SELECT undo('t', 4);
SELECT id, v, valid_from, valid_to FROM t ORDER BY sk;

-- prune takes the versions that ended at or before the time, and never a current one.
SELECT prune('t', jan(2) - interval '1 microsecond');
SELECT prune('t', jan(2));
SELECT refused('55000', $$SELECT undo('t', 2)$$);
SELECT refused('55000', $$SELECT undo('t', 1)$$);
SELECT undo('t', 3);
SELECT prune('t', 'infinity');
SELECT id, v, valid_from, valid_to FROM t;
SELECT refused('22023', $$SELECT prune('t', NULL)$$);

-- An open end is no end.
CREATE TABLE open_ended (id int, v text);
SELECT register('open_ended', key => '{id}', open_end => '9999-12-31');
CALL load('open_ended', pairs('1a'));
CALL load('open_ended', pairs('1b'));
SELECT prune('open_ended', 'infinity');

-- The key is an object with just the key's columns, matched as a run matches them.
CREATE TABLE two ("Name" citext, born date, tags int[], doc jsonb);
SELECT register('two', key => '{Name,born,tags,doc}');
CREATE TABLE loaded AS SELECT key FROM merge('two', $$SELECT * FROM (VALUES ('Ann', '2000-01-31', '{1,2}', '"x"'),
    ('Ann', NULL, NULL, NULL), ('Bob', NULL, '{}', '{"a": 1}'), ('Cy', NULL, NULL, NULL)) v(name, born, tags, doc)$$);
SELECT erase('two', '{"name": "ANN", "born": null, "tags": null, "doc": null}');
SELECT key, erase('two', key) FROM loaded ORDER BY key->>'Name', key->>'born';
SELECT refused('42703', $$SELECT erase('two', '{"Name": "Ann"}')$$);
SELECT refused('42703', $$SELECT erase('t', '{}')$$);
SELECT refused('42703', $$SELECT erase('t', '{"id": 1, "v": "b"}')$$);
SELECT refused('22023', $$SELECT erase('t', '1')$$);
SELECT refused('22023', $$SELECT erase('t', '[{"id": 1}]')$$);
SELECT refused('22023', $$SELECT erase('t', NULL)$$);
SELECT refused('22P02', $$SELECT erase('t', '{"id": "one"}')$$);

-- A key too long for its column is not cut down to someone else's.
CREATE TABLE short (code varchar(3));
SELECT register('short', key => '{code}');
CALL load('short', $$SELECT 'abc' AS code$$);
SELECT refused('22001', $$SELECT erase('short', '{"code": "abcd"}')$$);

-- A key as merge returns it names that key to erase. Listed would be the types for which it does not.
CREATE TYPE amount AS (n numeric, unit text);
CREATE FUNCTION erases(type text, value text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    returned jsonb;
    erased bigint;
BEGIN
    EXECUTE format('CREATE TABLE keyed (k %s)', type);
    PERFORM register('keyed', key => '{k}');
    SELECT key INTO returned FROM merge('keyed', 'SELECT $1 AS k', params => ARRAY[value]);
    erased := erase('keyed', returned);
    DROP TABLE keyed;
    RETURN erased = 1;
END $$;
SELECT count(*), array_agg(type) FILTER (WHERE NOT erases(type, value)) FROM (VALUES
    ('bytea', '\x00ff'), ('timestamptz', '2024-01-01 10:00:00.123456+02'), ('timestamp', 'infinity'), ('date', '0044-03-15 BC'),
    ('char(4)', 'a'), ('text', 'null'), ('text', '"q"'), ('money', '1234.5'), ('float4', '0.1'), ('float8', 'NaN'),
    ('bigint', '9223372036854775807'), ('amount', '(,)'), ('amount[]', '{"(1,x)"}'), ('int[]', '{{1,2},{3,4}}'),
    ('int4range', '[1,3)'), ('jsonb', '[1]'), ('bit(3)', '101')) v(type, value);

-- Foreign keys of other types and column order, and to a partition. One with a NULL part references nothing.
CREATE TABLE parted (id int, v text, n int, live boolean, PRIMARY KEY (id, n)) PARTITION BY LIST (id);
CREATE TABLE part PARTITION OF parted DEFAULT;
SELECT register('parted', key => '{id}', current_column => 'live', version_column => 'n');
CALL load('parted', pairs('1a 2a 3a'));
CREATE TABLE to_whole (n smallint, id bigint, CONSTRAINT whole FOREIGN KEY (n, id) REFERENCES parted (n, id) ON DELETE CASCADE);
CREATE TABLE to_part (id int, n int, FOREIGN KEY (id, n) REFERENCES part ON DELETE CASCADE);
INSERT INTO to_whole VALUES (1, 1), (NULL, 3);
INSERT INTO to_part VALUES (2, 1);
SELECT refused_quietly('23503', format($$SELECT erase('parted', '{"id": %s}')$$, id)) FROM generate_series(1, 2) id;
SELECT erase('parted', '{"id": 3}');

-- Many erases in one transaction write the registration once: each further row version would slow down the next.
CALL new_history_table('many');
BEGIN;
SELECT n_tup_upd AS before FROM pg_stat_xact_all_tables WHERE relid = 'registration'::regclass \gset
SELECT sum(erase('many', jsonb_build_object('id', g))) FROM generate_series(1, 50) g;
SELECT n_tup_upd - :before FROM pg_stat_xact_all_tables WHERE relid = 'registration'::regclass;
COMMIT;

\i :root/sql/support/teardown.psql
