-- Events of random keys, in random order. One in ten is late, and falls inside a stored version.
CREATE TABLE source AS
SELECT {{values}}
FROM (SELECT n, r
      FROM (SELECT abs(hashint8(i)::bigint) % {{keys}} + 1 AS n,
                   CASE WHEN i % 10 = 0 THEN abs(hashint8(-7 * i)::bigint) % ({{versions}} - 1) * 100 + 1 + i % 99
                        ELSE {{revision}} + i END AS r
            FROM generate_series(1, {{events}}::bigint) i) draws
      GROUP BY n, r
      ORDER BY hashint8(n + 31 * r)) events;
