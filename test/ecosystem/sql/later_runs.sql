SET ROLE keeper;

-- Run 3 is taken back, so run 4 follows run 2.
CALL merge_history.load('shop.customer', $$SELECT 1 AS id, 'Nobody' AS name, 'Nowhere' AS city$$, effective_at => '2024-03-01');
SELECT merge_history.undo('shop.customer', 3);
CALL merge_history.load('shop.customer', $$
    SELECT * FROM (VALUES (1, 'Ada', 'Paris'), (2, 'Grace', 'Arlington'), (3, 'Edsger', 'Austin')) v (id, name, city)
$$, effective_at => '2024-03-01');

-- Both events are late: one splits a version, the other ends at the remembered delete.
CALL merge_history.load('shop.orders', $$
    SELECT * FROM (VALUES (1, 'paid', '2024-01-10'), (2, 'placed', '2024-01-12')) v (id, status, at)
$$);

CALL merge_history.load('shop.product', $$SELECT 'tea' AS sku, 5 AS price, 'Tea' AS label$$, effective_at => '2024-03-01 12:00');
CALL merge_history.load('shop.product', $$SELECT 'tea' AS sku, 5 AS price, 'Green' AS label$$, effective_at => '2024-04-01');

CALL merge_history.load('shop.stock', 'SELECT n AS id, 30 AS quantity FROM generate_series(2, 3) n', missing => 'delete');

CALL merge_history.load('shop.address', rows => '[{"id": 1, "city": "Hull"}]', restate => true,
    effective_at => '2024-01-01', effective_until => '2024-01-10');

-- The first row is older than the remembered delete.
CALL merge_history.load('shop.member', rows => '[{"id": 1, "plan": "free", "at": 4}, {"id": 2, "plan": "free", "at": 4}]');

-- After the first, the idle event changes the state back. The second's owner carries into the partial event.
CALL merge_history.load('shop.ticket', rows => '[{"id": 1, "state": "held", "owner": "Ada", "at": "2024-01-05"},
                                                 {"id": 2, "state": "open", "owner": "Grace", "at": "2024-01-05"}]');

CALL merge_history.load('shop.lease', effective_at => '2024-02-05',
    rows => '[{"id": 1, "rent": 20, "landlord": "Grace", "signed": "2024-02-02"}, {"id": 2, "rent": 5}]');
CALL merge_history.load('shop.lease', 'SELECT 2 AS id', effective_at => '2024-03-01', delete_when => 'true', missing => 'keep');

UPDATE shop.feed SET weight = 2 WHERE id = 7;
CALL merge_history.load('shop.parcel', 'shop.feed');
