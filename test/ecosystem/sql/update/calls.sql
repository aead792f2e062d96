SELECT merge_history.register('shop.stock', history => false)
SELECT merge_history.unregister('shop.orders'); SELECT count(*) FROM merge_history.tables
CALL merge_history.load('shop.stock', 'SELECT 1 AS id, 5 AS quantity')
SELECT * FROM merge_history.merge('shop.orders', $$SELECT 2 AS id, 'placed' AS status, '2024-01-12' AS at$$)
SELECT * FROM "Old Stock".january ORDER BY id
SELECT * FROM "Old Stock".first_run ORDER BY id
SELECT * FROM "Old Stock".all_tables ORDER BY target::text
SELECT * FROM "Old Stock".all_runs ORDER BY target::text, run_id
SELECT * FROM merge_history.changes('shop.customer', 2) ORDER BY key
SELECT * FROM merge_history.verify('shop.customer')
SELECT merge_history.undo('shop.customer', 2)
SELECT merge_history.erase('shop.orders', '{"id": 2}')
SELECT merge_history.prune('shop.customer', '2024-02-01')
ALTER TABLE shop.orders RENAME TO sales; SELECT count(*) FROM shop.sales_deletes
DROP TABLE shop.orders; SELECT to_regclass('shop.orders_deletes'), count(*) FROM merge_history.registration
