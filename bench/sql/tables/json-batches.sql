-- Stands in for a client that sends each batch as one jsonb parameter.
CREATE TABLE json_batches (batch int PRIMARY KEY, rows jsonb);
ALTER TABLE json_batches ALTER rows SET STORAGE EXTERNAL;
INSERT INTO json_batches SELECT batch, jsonb_agg(to_jsonb(s) - 'batch') FROM source s GROUP BY batch;
CREATE FUNCTION json_batch(int) RETURNS jsonb STABLE RETURN (SELECT rows FROM json_batches WHERE batch = $1);
