-- One batch for each call. Each changes {{batch_size}} random keys that no other batch changes.
CREATE TABLE source AS
WITH turns AS (
    SELECT n, (row_number() OVER (ORDER BY hashint8(n)) - 1) / {{batch_size}} + 1 AS turn
    FROM (SELECT n FROM generate_series(1, {{keys}}::bigint) n ORDER BY hashint8(n) LIMIT {{calls}} * {{batch_size}}) keys
)
SELECT batch, {{values}}
FROM (SELECT batch, n, {{revision}} + (turn <= batch)::int AS r
      FROM generate_series(1, {{calls}}) batch JOIN turns ON {{in_batch}}
      ORDER BY batch, turn) batches;
CREATE INDEX ON source (batch);
