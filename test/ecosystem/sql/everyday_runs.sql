-- A table of each kind, owned by an ordinary role, with two runs each and DDL in between. Release 0.1.0 can run this.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS merge_history;
CREATE ROLE keeper LOGIN;
CREATE SCHEMA draft AUTHORIZATION keeper;
SET ROLE keeper;

-- The default layout. A restored copy numbers its columns differently, since the dropped one is not dumped.
CREATE TABLE draft.client (obsolete int, number int, name text, city text);
SELECT merge_history.register('draft.client', key => '{number}');
CALL merge_history.load('draft.client', $$
    SELECT * FROM (VALUES (1, 'Ada', 'London'), (2, 'Grace', 'New York'), (3, 'Edsger', 'Eindhoven')) v (number, name, city)
$$, effective_at => '2024-01-01');
ALTER TABLE draft.client DROP COLUMN obsolete;
ALTER TABLE draft.client RENAME number TO id;
ALTER TABLE draft.client RENAME valid_to TO valid_until;
ALTER TABLE draft.client RENAME TO customer;

-- Event time. The delete of order 2 comes before the order itself, so only the companion table knows of it.
CREATE TABLE draft.purchases (id int, status text, at timestamptz);
SELECT merge_history.register('draft.purchases', key => '{id}', order_column => 'at', event_time => true);
CALL merge_history.load('draft.purchases', $$
    SELECT * FROM (VALUES (1, 'placed', '2024-01-01', false), (2, NULL, '2024-01-20', true)) v (id, status, at, gone)
$$, delete_when => 'gone');
ALTER TABLE draft.purchases RENAME TO orders;

RESET ROLE;
ALTER SCHEMA draft RENAME TO shop;
SET ROLE keeper;

CALL merge_history.load('shop.customer', $$
    SELECT * FROM (VALUES (1, 'Ada', 'London'), (3, 'Edsger', 'Austin'), (4, 'Barbara', 'Boston')) v (id, name, city)
$$, effective_at => '2024-02-01');
CALL merge_history.load('shop.orders', $$SELECT 1 AS id, 'shipped' AS status, '2024-01-25' AS at$$);

-- Named columns, partitioned by the flag, in a zone where noon UTC is the next day.
CREATE TABLE shop.product (sku text, price int, label text, live text, since date, until date, version int)
    PARTITION BY LIST (live);
CREATE TABLE shop.product_live PARTITION OF shop.product FOR VALUES IN ('Y');
CREATE TABLE shop.product_past PARTITION OF shop.product FOR VALUES IN ('N');
\ir register_product.sql
CALL merge_history.load('shop.product', $$SELECT 'tea' AS sku, 3 AS price, 'Tea' AS label$$, effective_at => '2024-01-01 12:00');
CALL merge_history.load('shop.product', $$SELECT 'tea' AS sku, 4 AS price, 'Tea' AS label$$, effective_at => '2024-02-01 12:00');

-- A plain table.
CREATE TABLE shop.stock (id int PRIMARY KEY, quantity int);
SELECT merge_history.register('shop.stock', history => false);
CALL merge_history.load('shop.stock', 'SELECT n AS id, 10 AS quantity FROM generate_series(1, 2) n');
CALL merge_history.load('shop.stock', 'SELECT 2 AS id, 20 AS quantity');
