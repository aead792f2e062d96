-- What the extension keeps beside the tables.
SET ROLE keeper;
\echo tables
SELECT jsonb_strip_nulls(to_jsonb(t)) FROM merge_history.tables t ORDER BY target::text;
\echo runs
SELECT target, run_id, run_by, undone, inserted, updated, overwritten, expired, deleted, unchanged
FROM merge_history.runs ORDER BY target::text, run_id;
\echo changes of run 2
SELECT * FROM merge_history.changes('shop.customer', 2) ORDER BY key;
