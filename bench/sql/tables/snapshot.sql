-- Every key, with so many in 10,000 updated, vanished and new.
CREATE TABLE source ({{source_definitions}});
INSERT INTO source
SELECT {{values}}
FROM (SELECT n, {{revision}} + (draw < {{updated}})::int AS r
      FROM (SELECT n, abs(hashint8(n) % 10000) AS draw
            FROM generate_series(1, {{keys}}::bigint * (10000 + {{new}}) / 10000) n) draws
      WHERE draw < 10000 - {{vanished}}
      ORDER BY {{source_order}}) keys;
