-- Tables with no history: the incremental load and the upsert of some columns.
\set topic plain_tables
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE orders (id int PRIMARY KEY, status text CHECK (status <> 'bad'), order_date date, updated_at int);
SELECT register('orders', history => false, order_column => 'updated_at');
SELECT columns_of('orders'), key, history FROM tables;
SELECT indexes_of('orders');
INSERT INTO orders VALUES (1, 'new', '2024-01-01', 1), (2, 'new', '2024-01-20', 1), (3, 'new', '2024-01-20', 5),
    (4, 'new', '2024-01-20', 1);
CREATE TABLE batch (LIKE orders);
INSERT INTO batch VALUES (2, 'paid', '2024-01-20', 2), (3, 'late', '2024-01-20', 4), (5, 'new', '2024-01-21', 2);

-- Missing rows are kept by default, and deleted on request, within the scope.
CALL load('orders', 'batch', dry_run => true);
SELECT * FROM merge('orders', 'batch', missing => 'delete', scope => $$order_date >= date '2024-01-21' - 7$$) ORDER BY key;
SELECT rows_of('orders');
SELECT refused('22000', $$CALL load('orders', 'TABLE batch LIMIT 0', missing => 'delete')$$);
SELECT refused('22023', $$CALL load('orders', 'batch', missing => 'expire')$$);

-- A scope does nothing where rows are kept, which is a mistake unless the caller said so.
SELECT refused('22023', $$CALL load('orders', 'batch', scope => 'id > 0')$$);
CALL load('orders', 'batch', scope => 'id > 0', missing => 'keep', dry_run => true);

-- All of the batch, or none.
INSERT INTO batch VALUES (6, 'new', '2024-01-22', 3), (1, 'bad', '2024-01-01', 3);
SELECT refused('23514', $$CALL load('orders', 'batch')$$);
INSERT INTO batch VALUES (1, 'gone', '2024-01-01', 4);
SELECT refused('21000', $$CALL load('orders', 'batch')$$);
CALL load('orders', 'batch', duplicates => 'last', delete_when => $$status = 'gone'$$);
SELECT rows_of('orders');
SELECT run_id, inserted, updated, deleted, expired FROM runs ORDER BY 1;

-- An upsert keeps the other columns and the id, updates in place, and burns no sequence value.
CREATE TABLE shops (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, shopid int UNIQUE, name text DEFAULT 'unnamed',
    viewtotal bigint, valid_from text);
CREATE TABLE visit (shop int REFERENCES shops ON DELETE CASCADE);
INSERT INTO shops (shopid, name, viewtotal, valid_from) SELECT g, 'shop ' || g, 0, 'data' FROM generate_series(1, 1000) g;
INSERT INTO visit SELECT id FROM shops;
SELECT register('shops', key => '{shopid}', history => false);
SELECT array_agg(g) AS ids, array_agg(g % 2) AS totals FROM generate_series(2, 1001) g \gset
\set source 'SELECT * FROM unnest($1::int[], $2::bigint[]) AS b(shopid, viewtotal)'
CALL load('shops', :'source', params => ARRAY[:'ids', :'totals']);
CALL load('shops', :'source', params => ARRAY[:'ids', :'totals']);
SELECT * FROM merge('shops', :'source', params => ARRAY['{3,2000}', '{9,9}']) ORDER BY key;
SELECT count(*), max(id), (SELECT count(*) FROM visit) FROM shops;
SELECT refused('23505', $$INSERT INTO shops (shopid) VALUES (3)$$);

-- With no unique index, register makes one; NULL keys match.
CREATE TABLE bare (id int, v text UNIQUE);
INSERT INTO bare VALUES (NULL, 'n'), (NULL, 'm');
SELECT refused('23505', $$SELECT register('bare', key => '{id}', history => false)$$);
DELETE FROM bare WHERE v = 'm';
SELECT register('bare', key => '{id}', history => false);
SELECT indexes_of('bare');
SELECT * FROM merge('bare', $$SELECT NULL AS id, 'a' AS v$$);

-- A unique value may pass from a deleted or updated row to a new one in one run.
CALL load('bare', pairs('1a 2b'), missing => 'delete');
CALL load('bare', pairs('2c 3b'));
SELECT rows_of('bare');

-- A nullable UNIQUE column allows two NULLs, so its index does not do for the key.
CREATE TABLE lax (id int UNIQUE, v text);
SELECT register('lax', key => '{id}', history => false);
SELECT refused('23505', 'INSERT INTO lax VALUES (NULL), (NULL)');

-- Plain tables have no history to read or repair.
SELECT refused('55000', $$SELECT as_of(o, now()) FROM orders o$$);
SELECT refused('55000', $$SELECT as_of_run(o, 1) FROM orders o$$);
SELECT refused('55000', $$SELECT changes('orders', 1)$$);
SELECT refused('55000', $$SELECT undo('orders', 1)$$);
CREATE TABLE unordered (id int PRIMARY KEY);
SELECT register('unordered', history => false);
SELECT refused('55000', $$SELECT erase('unordered', '{"id": 2}')$$);
SELECT refused('55000', $$SELECT prune('unordered', now())$$);
SELECT count(*) FROM verify('orders');

-- An identity key is matched but never assigned, by either way of writing.
CREATE TABLE numbered (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v text);
INSERT INTO numbered (v) VALUES ('a');
SELECT register('numbered', history => false);
SELECT new_row FROM merge('numbered', pairs('1b'));
SET merge_history.direct_writes = off;
SELECT new_row FROM merge('numbered', pairs('1c'));
RESET merge_history.direct_writes;

-- A cascade does not take a row that the same run moves away from its parent.
CREATE TABLE tree (id int PRIMARY KEY, parent int REFERENCES tree ON DELETE CASCADE);
INSERT INTO tree VALUES (1, NULL), (2, 1), (3, 2);
SELECT register('tree', history => false);
CALL load('tree', 'SELECT 3 AS id, NULL AS parent', missing => 'delete');
TABLE tree;

\i :root/sql/support/teardown.psql
