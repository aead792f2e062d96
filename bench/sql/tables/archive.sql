-- Daily snapshots, each shuffled. Each day one key in a hundred changes, and one in a thousand is absent.
CREATE TABLE source AS
SELECT {{epoch}} + day * interval '1 day' AS taken_at, {{values}}
FROM (SELECT day, n, (day + n % 100) / 100 AS r
      FROM generate_series(0, {{days}} - 1) day,
           LATERAL (SELECT n FROM generate_series(1, {{keys}}::bigint) n ORDER BY hashint8(n + day * {{keys}})) keys
      WHERE hashint8(-7 * (n + day * {{keys}})) % 1000 <> 0) snapshots;
