-- What the extension keeps beside the tables.
SET ROLE keeper;
\echo tables
SELECT jsonb_strip_nulls(to_jsonb(t)) FROM merge_history.tables t ORDER BY target::text;
\echo runs
SELECT target, run_id, run_by, undone, inserted, updated, overwritten, expired, deleted, unchanged, stale, label
FROM merge_history.runs ORDER BY target::text, run_id;
\echo changes of run 2
SELECT * FROM merge_history.changes('shop.customer', 2) ORDER BY key;
\echo repairs
SELECT target, action, run_by, versions FROM merge_history.repairs ORDER BY target::text;
\echo known before the correction, and before the late events
SELECT sk, city, valid_from, valid_to FROM merge_history.known_at_run(NULL::shop.address, 2) ORDER BY valid_from;
SELECT id, state, owner, valid_from, valid_to FROM merge_history.known_at_run(NULL::shop.ticket, 2) ORDER BY id, valid_from;
