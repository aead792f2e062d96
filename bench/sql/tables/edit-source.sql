-- The changes of snapshot.sql, made in place.
UPDATE source s SET ({{data}}) = ({{edited.data}})
FROM (SELECT {{values}} FROM (SELECT generate_series(1, {{keys}}::bigint) AS n, 1 AS r) keys
      WHERE abs(hashint8(n) % 10000) < {{updated}}) edited
WHERE s.id = edited.id;
DELETE FROM source WHERE abs(hashint8(id) % 10000) >= 10000 - {{vanished}};
INSERT INTO source
SELECT {{values}} FROM (SELECT {{keys}} + generate_series(1, {{keys}}::bigint * {{new}} / 10000) AS n, 0 AS r) keys;
