-- For 0.1.0, after everyday_runs.sql: the other kinds of table, and objects that depend on the extension's.
CREATE SCHEMA "Old Stock" AUTHORIZATION keeper;
SET ROLE keeper;
SET search_path = "Old Stock";

-- An order with a tiebreak, a surrogate key and a fresh value in each version. One run is undone, and one pruned.
CREATE TABLE account (sk serial PRIMARY KEY, id int, plan text, at date, seq int, loaded int DEFAULT 7);
SELECT merge_history.register('account', key => '{id}', order_column => 'at', tiebreak_column => 'seq',
    regenerate => '{loaded}', first_valid_from => '2000-01-01');
SELECT count(*) FROM generate_series(1, 4) n, merge_history.merge('account',
    format($$SELECT 1 AS id, 'plan %s' AS plan, '2024-01-01' AS at, %1$s AS seq$$, n), effective_at => make_date(2024, n, 1));
SELECT merge_history.undo('account', 4);
SELECT merge_history.prune('account', '2024-02-01');

-- Only a flag, over rows that were there before.
CREATE TABLE badge (id int, colour text, live int);
INSERT INTO badge VALUES (1, 'red', 0), (1, 'green', 1);
SELECT merge_history.register('badge', key => '{id}', current_column => 'live');

-- A plain table with an order.
CREATE TABLE price (id int PRIMARY KEY, cents int, at int);
SELECT merge_history.register('price', history => false, order_column => 'at');
CALL merge_history.load('price', 'SELECT n AS id, 100 AS cents, 5 AS at FROM generate_series(1, 2) n');

-- Event time in partitions, with a tiebreak and a remembered delete.
CREATE TABLE "it's %s" (id int, state text, at timestamptz, seq int) PARTITION BY HASH (id);
CREATE TABLE even PARTITION OF "it's %s" FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE odd PARTITION OF "it's %s" FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT merge_history.register('"it''s %s"', key => '{id}', order_column => 'at', tiebreak_column => 'seq', event_time => true);
CALL merge_history.load('"it''s %s"', $$
    SELECT * FROM (VALUES (1, 'on', '2024-01-01', 1, false), (2, NULL, '2024-01-20', 1, true)) v (id, state, at, seq, gone)
$$, delete_when => 'gone');

CREATE VIEW january AS SELECT id, city FROM shop.customer c WHERE merge_history.as_of(c, '2024-01-15');
CREATE VIEW by_day AS
SELECT day, id, city FROM (VALUES (date '2024-02-15')) d (day) JOIN shop.customer c ON merge_history.as_of(c, day);
CREATE VIEW first_run AS SELECT id, city FROM shop.customer c WHERE merge_history.as_of_run(c, 1);
CREATE VIEW all_runs AS SELECT * FROM merge_history.runs;
CREATE VIEW all_tables AS SELECT * FROM merge_history.tables;
CREATE VIEW pending AS
SELECT action, key, new_row FROM merge_history.merge('shop.stock', 'SELECT 1 AS id, 11 AS quantity', dry_run => true);
CREATE FUNCTION set_price(cents int, at int) RETURNS text
    RETURN (SELECT action FROM merge_history.merge('"Old Stock".price', 'SELECT 1 AS id, $1 AS cents, $2 AS at', NULL, NULL,
        NULL, 'error', NULL, false, 'error', NULL, NULL, ARRAY[cents::text, at::text], false));
CREATE FUNCTION track(target regclass) RETURNS void
    BEGIN ATOMIC SELECT merge_history.register(target, key => '{id}'); END;

RESET ROLE;
CREATE ROLE auditor;
