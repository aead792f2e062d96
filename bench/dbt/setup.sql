CREATE EXTENSION merge_history;

CREATE VIEW all_keys AS
SELECT n AS id, 'Customer ' || n AS name, 'user' || n || '@example.com' AS email, 'City ' || n % 5000 AS city,
       (chr(65 + (n % 26)::int) || 'X')::char(2) AS country, (n % 7)::smallint AS status,
       (n * 37 % 1000000 * 0.01)::numeric(12, 2) AS balance, (n % 1000)::float8 / 8 AS score,
       date '1950-01-01' + (n % 20000)::int AS born, timestamp '2020-01-01' AS updated_at
FROM generate_series(1, 2 * :rows::bigint) n;

CREATE TABLE source AS SELECT * FROM all_keys WHERE id <= :rows ORDER BY hashint8(id);
CREATE TABLE timings (strategy text, source text, contender text, seconds float8);
