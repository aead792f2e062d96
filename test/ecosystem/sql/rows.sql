-- What follows from the tables and their settings alone.
SET ROLE keeper;
\echo customer
SELECT * FROM shop.customer ORDER BY id, valid_from;
\echo orders
SELECT id, status, valid_from, valid_to, is_current FROM shop.orders ORDER BY id, valid_from;
\echo product
SELECT * FROM shop.product ORDER BY version;
\echo stock
SELECT * FROM shop.stock ORDER BY id;
\echo address, and what was replaced
SELECT sk, city, valid_from, valid_to, run_id FROM shop.address ORDER BY valid_from;
SELECT sk, city, valid_from, valid_to, run_id FROM shop.address_replaced ORDER BY run_id, valid_from;
\echo member, and its deletes
SELECT * FROM shop.member ORDER BY id;
SELECT id, at FROM shop.member_deletes;
\echo ticket, and its remembered events
SELECT id, state, owner, valid_from, valid_to FROM shop.ticket ORDER BY id, valid_from;
SELECT id, at FROM shop.ticket_events ORDER BY id, at;
\echo lease
SELECT id, rent, landlord, guessed, gone, during FROM shop.lease ORDER BY id, during;
\echo parcel
SELECT count(*), sum(weight) FROM shop.parcel;
\echo as of 15 January
SELECT id, city FROM shop.customer c WHERE merge_history.as_of(c, '2024-01-15') ORDER BY id;
SELECT id, status FROM shop.orders o WHERE merge_history.as_of(o, '2024-01-15') ORDER BY id;
SELECT sku, price FROM shop.product p WHERE merge_history.as_of(p, '2024-01-15');
\echo as of run 2
SELECT id, city FROM shop.customer c WHERE merge_history.as_of_run(c, 2) ORDER BY id;
\echo problems
SELECT v.* FROM unnest('{shop.customer, shop.orders, shop.product, shop.address, shop.ticket, shop.lease}'::regclass[]) t, merge_history.verify(t) v;
