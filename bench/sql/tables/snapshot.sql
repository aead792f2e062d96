-- Every key, with so many per mille updated, vanished and new.
CREATE TABLE source ({{source_definitions}});
INSERT INTO source
SELECT {{values}}
FROM (SELECT n, {{revision}} + (draw < {{updated}})::int AS r
      FROM (SELECT n, abs(hashint8(n) % 1000) AS draw
            FROM generate_series(1, {{keys}}::bigint * (1000 + {{new}}) / 1000) n) draws
      WHERE draw < 1000 - {{vanished}}
      ORDER BY {{source_order}}) keys;
