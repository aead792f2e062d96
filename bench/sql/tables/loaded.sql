-- A table with a run behind it, and facts from before and after that run.
CALL merge_history.load('target', 'source', effective_at => '2021-01-01');
TRUNCATE source;

CREATE TABLE facts AS
SELECT abs(hashint8(i)::bigint) % {{keys}} + 1 AS id, {{epoch}} + i % 730 * interval '1 day' AS placed_at
FROM generate_series(1, {{keys}}::bigint) i;
