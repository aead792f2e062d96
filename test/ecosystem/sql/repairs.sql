-- Repairs that reach back into the first runs, and so need both the log and the companions. They are rolled back.
BEGIN;
SET ROLE keeper;
\echo address, before its corrections
SELECT merge_history.undo('shop.address', 3);
SELECT sk, city, valid_from, valid_to, run_id, closed_run_id FROM shop.address ORDER BY valid_from;
\echo ticket, after its first event
SELECT merge_history.undo('shop.ticket', 2);
SELECT id, state, owner, valid_from, valid_to FROM shop.ticket;
\echo rows left in companions after undo, erase and TRUNCATE
SELECT merge_history.erase('shop.member', '{"id": 1}');
TRUNCATE shop.orders;
SELECT (SELECT count(*) FROM shop.address_replaced), (SELECT count(*) FROM shop.ticket_events),
       (SELECT count(*) FROM shop.member_deletes), (SELECT count(*) FROM shop.orders_deletes);
ROLLBACK;
