SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS merge_history;
CREATE SCHEMA bench;
CREATE TABLE timings (contender text, ms float8, cpu_ms float8);

-- In each round, eight keys in a thousand change, one vanishes and one is new.
CREATE FUNCTION snapshot(round int)
RETURNS TABLE (id bigint, name text, email text, city text, country text, status int, balance numeric, score float8,
               born date, seen_at timestamptz)
BEGIN ATOMIC
    SELECT n, 'Customer ' || n, 'user' || n || '@example.com', 'City ' || n % 5000, chr(65 + (n % 26)::int) || 'X', (n % 7)::int,
           (n * 37 % 1000000 + (draw < 8 * round)::int) * 0.01, (n % 1000)::float8 / 8, date '1950-01-01' + (n % 20000)::int,
           timestamptz '2020-01-01'
    FROM (SELECT n, abs(hashint8(-7 * n) % 1000) AS draw FROM generate_series(1, :rows::bigint * (1000 + round) / 1000) n) draws
    WHERE draw < 1000 - round
    ORDER BY hashint8(-3 * n);
END;

CREATE TABLE source AS SELECT * FROM snapshot(0) WITH NO DATA;
CREATE UNLOGGED TABLE diff (LIKE source, in_source boolean);
CREATE TABLE by_load (LIKE source);
CREATE TABLE by_two_joins (LIKE source);
CREATE TABLE by_full_join (LIKE source);
CREATE TABLE by_update_insert (LIKE source);
SELECT create_distributed_table(name, 'id') FROM unnest('{source,diff,by_load,by_two_joins,by_full_join,by_update_insert}'::regclass[]) name;
INSERT INTO source SELECT * FROM snapshot(0);

INSERT INTO by_load SELECT * FROM source ORDER BY id;
INSERT INTO by_two_joins SELECT * FROM source ORDER BY id;
INSERT INTO by_full_join SELECT * FROM source ORDER BY id;
INSERT INTO by_update_insert SELECT * FROM source ORDER BY id;
SELECT merge_history.register('by_load', key => '{id}');
SELECT merge_history.register('by_two_joins', key => '{id}');
SELECT merge_history.register('by_full_join', key => '{id}');
SELECT merge_history.register('by_update_insert', key => '{id}');
