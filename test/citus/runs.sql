-- Every kind of run, from every kind of source, and the readers and repairs.
CREATE TABLE colocated (id int, city text, n numeric);
CREATE TABLE by_city (LIKE colocated);
CREATE TABLE here (n text, "City" text, id text);
SELECT create_distributed_table('colocated', 'id'), create_distributed_table('by_city', 'city');
INSERT INTO colocated SELECT g, 'c' || g % 7, g / 4.0 FROM generate_series(1, 100) g;

-- Registered first and distributed afterwards, with a dropped column that the shards never had.
CALL on_both('CREATE TABLE @customer (gone int, id int, city text, n numeric)');
CALL on_both('ALTER TABLE @customer DROP gone');
CALL on_both($$SELECT merge_history.register('@customer', key => '{id}')$$);
CALL alike('100', $$SELECT * FROM merge_history.merge('@customer', 'colocated', effective_at => jan(1))$$);
SELECT create_distributed_table('far.customer', 'id');
SELECT truncate_local_data_after_distributing_table('far.customer');
CALL alike('1', $$SELECT * FROM @customer c WHERE id = 7 AND merge_history.as_of(c, '2024-01-02'::timestamptz)$$);

UPDATE colocated SET city = 'moved' WHERE id % 10 = 0;
DELETE FROM colocated WHERE id % 25 = 1;
CALL alike('14', $$SELECT * FROM merge_history.merge('@customer', 'colocated', effective_at => jan(3), dry_run => true)$$);
CALL alike('14', $$SELECT * FROM merge_history.merge('@customer', 'colocated', effective_at => jan(3), label => 'second')$$);
INSERT INTO by_city SELECT id, city, n + (id % 20 = 2)::int FROM colocated;
CALL alike('5', $$SELECT * FROM merge_history.merge('@customer', 'by_city', effective_at => jan(5))$$);
CALL alike('5', $$SELECT * FROM merge_history.merge('@customer', 'SELECT * FROM colocated WHERE id > $1::int', params => '{0}',
    effective_at => jan(6))$$);
INSERT INTO here SELECT n, city, id FROM colocated UNION ALL VALUES (1, 'new', 101), (NULL, NULL, NULL);
CALL alike('1', $$SELECT * FROM merge_history.merge('@customer', 'here', effective_at => jan(7))$$);
CALL alike('3', $$SELECT * FROM merge_history.merge('@customer', effective_at => jan(8), delete_when => 'gone',
    rows => '[{"id": 2, "city": "x"}, {"id": 3, "n": null}, {"id": 4, "gone": true}, {"id": 5}]')$$);
CALL alike('1', $$SELECT * FROM merge_history.merge('@customer', $q$SELECT * FROM (VALUES (6, 'first'), (6, 'last')) v (id, city)$q$,
    effective_at => jan(8), duplicates => 'last', missing => 'keep')$$);
CALL alike('6', $$SELECT * FROM merge_history.merge('@customer', 'colocated', effective_at => jan(9), missing => 'expire',
    scope => 'customer.id > $1::int', params => '{90}', delete_when => 'colocated.id = 50')$$);
CALL same_history('customer', 128);

-- One guard for all shards, and a bad row in one of them leaves all as they were.
CALL alike('22000', $$SELECT * FROM merge_history.merge('@customer', 'SELECT * FROM colocated WHERE id < 40')$$);
CALL alike('42703', $$SELECT * FROM merge_history.merge('@customer', 'SELECT id, city FROM colocated')$$);
CALL alike('22P02', $$SELECT * FROM merge_history.merge('@customer', $q$SELECT id, 'all' AS city, CASE id WHEN 77 THEN 'x' END AS n FROM colocated$q$)$$);
CALL alike('21000', $$SELECT * FROM merge_history.merge('@customer', 'TABLE colocated UNION ALL SELECT * FROM colocated WHERE id = 9')$$);
CALL same_history('customer', 128);

-- Reading.
CALL alike('96', $$SELECT * FROM @customer c WHERE merge_history.as_of(c, '2024-01-04'::timestamptz)$$);
CALL alike('1', $$SELECT id, city, merge_history.period(c) FROM @customer c WHERE id = 10 AND merge_history.as_of(c, date '2024-01-02')$$);
CALL alike('14', $$SELECT * FROM merge_history.changes('@customer', 2)$$);
CALL alike('14', $$SELECT * FROM merge_history.changes_between('@customer', jan(2), jan(4))$$);

-- The past.
CALL alike('2', $$SELECT * FROM merge_history.merge('@customer', restate => true, effective_at => jan(1), effective_until => jan(2),
    rows => '[{"id": 10, "city": "corrected"}, {"id": 11, "city": "corrected"}]')$$);
CALL alike('14', $$SELECT * FROM merge_history.merge('@customer', 'colocated', restate => true, effective_at => jan(2))$$);
CALL alike('100', $$SELECT * FROM merge_history.known_at_run(NULL::@customer, 1)$$);
CALL alike('2', $$SELECT * FROM merge_history.known_at_run(NULL::@customer, 2, '{"id": 10}')$$);
CALL same_history('customer', 129);
CALL alike('1', $$SELECT merge_history.undo('@customer', 10)$$);
CALL alike('1', $$SELECT merge_history.erase('@customer', '{"id": 10}')$$);
CALL alike('1', $$SELECT merge_history.prune('@customer', jan(4))$$);
CALL alike('3', $$SELECT action, versions FROM merge_history.repairs WHERE target = '@customer'::regclass$$);
CALL same_history('customer', 113);

-- DDL reaches the shards' companions and markers.
CALL on_both('ALTER TABLE @customer RENAME city TO town');
CALL alike('1', $$SELECT * FROM merge_history.merge('@customer', rows => '[{"id": 2, "town": "y", "size": 3}]', extra_columns => 'add',
    effective_at => jan(10))$$);
CALL on_both('ALTER TABLE @customer DROP n');
CALL alike('1', $$SELECT * FROM merge_history.merge('@customer', rows => '[{"id": 3, "size": 1}]', restate => true, effective_at => jan(9),
    effective_until => jan(10))$$);
CALL same_history('customer', 115);

-- Distributed first: an archive with tombstones and a text key; events; a plain table that remembers deletes.
CALL on_both('CREATE TABLE @product (sku text, price int, dead boolean)');
SELECT create_distributed_table('far.product', 'sku');
CALL alike('42703', $$SELECT merge_history.register('@product', key => '{nothing}')$$);
CALL on_both($$SELECT merge_history.register('@product', key => '{sku}', tombstone_column => 'dead')$$);
CALL alike('53', $$SELECT * FROM merge_history.merge('@product', snapshot_column => 'day', source => $q$
    SELECT 's' || g AS sku, g + d * (g % 5 = 0)::int AS price, jan(d)::date AS day FROM generate_series(1, 30) g, generate_series(1, 4) d
    WHERE g <> d * 7$q$)$$);
CALL same_history('product', 53);

CALL on_both('CREATE TABLE @feed (id uuid, v text, w text, at timestamptz)');
SELECT create_distributed_table('far.feed', 'id');
CALL on_both($$SELECT merge_history.register('@feed', key => '{id}', event_time => true, order_column => 'at', untracked => '{at}')$$);
CALL alike('40', $$SELECT * FROM merge_history.merge('@feed', delete_when => 'at = jan(8)', skip_nulls => true, source => $q$
    SELECT md5(g::text)::uuid AS id, 'v' || d / 5 AS v, NULL AS w, jan(d) AS at FROM generate_series(1, 20) g, unnest('{2,4,8}'::int[]) d$q$)$$);
CALL alike('20', $$SELECT * FROM merge_history.merge('@feed', $q$SELECT md5(g::text)::uuid AS id, 'late' AS v, 'w' AS w, jan(3) AS at
    FROM generate_series(1, 20) g$q$)$$);
CALL same_history('feed', 60);
CALL alike('1', $$SELECT merge_history.undo('@feed', 2)$$);
CALL same_history('feed', 20);
CALL on_both('TRUNCATE @feed');
CALL alike('0', 'SELECT id FROM @feed_deletes UNION ALL SELECT id FROM @feed_events');

-- No made-up value fits a date, so each shard is found by its rows.
CALL on_both('CREATE TABLE @stock (day date PRIMARY KEY, n int, seen int)');
SELECT create_distributed_table('far.stock', 'day');
CALL on_both($$SELECT merge_history.register('@stock', history => false, order_column => 'seen')$$);
CALL alike('9', $$SELECT * FROM merge_history.merge('@stock', 'SELECT jan(g)::date AS day, g AS n, 1 AS seen FROM generate_series(1, 10) g',
    delete_when => 'n = 3')$$);
CALL alike('1', $$SELECT * FROM merge_history.merge('@stock', 'SELECT jan(g)::date AS day, 0 AS n, 1 AS seen FROM generate_series(1, 9) g',
    missing => 'delete')$$);
CALL same_history('stock', 8);

-- Surrogate keys come from each worker's range of the sequence.
CREATE TABLE far.dim (sk bigserial, id int, v text);
SELECT create_distributed_table('far.dim', 'id');
CREATE TABLE near.dim (LIKE far.dim);
DO $$ BEGIN
    ASSERT result_of($q$SELECT merge_history.register('@dim', key => '{v}')$q$, 'far') LIKE 'ERROR 22023 %must include its distribution column "id"';
    PERFORM merge_history.register('far.dim', key => '{id}');
END $$;
SELECT FROM merge_history.merge('far.dim', 'SELECT id, city AS v FROM colocated');
SELECT FROM merge_history.merge('far.dim', 'SELECT id, NULL AS v FROM colocated');
DO $$ BEGIN ASSERT (SELECT count(DISTINCT sk) FROM far.dim) = 192; END $$;

-- Nothing is left behind.
DROP TABLE far.dim, near.dim;
SELECT merge_history.unregister('far.feed');
DO $$ BEGIN
    ASSERT NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = 'far'::regnamespace AND relname ~ '^(dim|feed_)' AND relkind = 'r');
    ASSERT (SELECT count(*) FROM far.customer_inbox) = 0;
END $$;
