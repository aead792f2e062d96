-- A table with an order column remembers its deletes, so that a late row does not bring a key back.
\set topic late_rows
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (id int, v text, lsn int);
CREATE TABLE plain (LIKE t);
SELECT register('t', key => '{id}', order_column => 'lsn'), register('plain', key => '{id}', order_column => 'lsn', history => false);

-- What one row comes to, and what is current then. The value '-' deletes.
CREATE FUNCTION send(target regclass, id int, v text, lsn int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    summary jsonb;
    live text;
BEGIN
    CALL load(target, format('SELECT %s AS id, %L AS v, %s AS lsn', id, v, lsn), missing => 'keep',
        delete_when => $q$v = '-'$q$, summary => summary);
    EXECUTE format('SELECT v FROM %s t WHERE id = $1 AND to_jsonb(t)->>''valid_to'' IS NULL', target) INTO live USING id;
    RETURN concat_ws(' ', (SELECT key FROM jsonb_each(summary - 'run_id') WHERE value = '1'), live);
END $$;
CREATE FUNCTION to_both(id int, v text, lsn int, OUT history text, OUT plain text) LANGUAGE sql
AS $$SELECT send('t', id, v, lsn), send('plain', id, v, lsn)$$;

-- A replay, a late row and one as new as the delete are stale. A newer one returns.
SELECT v, lsn, r.* FROM (VALUES ('a', 10), ('-', 30), ('a', 10), ('b', 20), ('-', 15), ('b', 20), ('c', 30), ('d', 31)) s(v, lsn), to_both(1, v, lsn) r;

-- A delete that precedes its key. The newest one counts.
SELECT v, lsn, r.* FROM (VALUES ('-', 30), ('a', 10), ('-', 50), ('-', 40), ('b', 45), ('c', 60)) s(v, lsn), to_both(2, v, lsn) r;

-- The delete wins among the rows of one batch, and is remembered.
CALL load('t', $$SELECT * FROM (VALUES (3, '-', 30), (3, 'a', 10)) v(id, v, lsn)$$, missing => 'keep', duplicates => 'last', delete_when => $$v = '-'$$);
SELECT send('t', 3, 'b', 20);

-- A dry run remembers nothing, but consults what is remembered.
CALL load('t', 'SELECT 4 AS id, 30 AS lsn', missing => 'keep', delete_when => 'true', dry_run => true);
CALL load('t', 'SELECT generate_series(3, 4) AS id, 20 AS lsn', missing => 'keep', dry_run => true);

-- undo takes a delete back, and leaves the one before it.
SELECT send('t', 5, '-', 30), send('t', 5, '-', 50);
SELECT undo('t', max(run_id)) FROM runs WHERE target = 't'::regclass;
SELECT send('t', 5, 'a', 20), send('t', 5, 'b', 40);

-- erase forgets them. On a plain table it deletes the row too.
SELECT * FROM to_both(6, '-', 30);
SELECT erase('t', '{"id": 6}'), erase('plain', '{"id": 6}'), erase('plain', '{"id": 1}');
SELECT * FROM to_both(6, 'a', 10);
SELECT * FROM to_both(1, 'a', 10);

-- prune forgets them by their run's time.
SELECT * FROM to_both(7, '-', 30);
SELECT clock_timestamp() AS between \gset
SELECT * FROM to_both(8, '-', 30);
SELECT prune('t', :'between'), prune('plain', :'between');
SELECT id, r.* FROM generate_series(7, 8) id, to_both(id, 'a', 10) r;

-- TRUNCATE starts over.
TRUNCATE t, plain;
SELECT * FROM to_both(8, 'a', 10);

-- They follow a change of the key's type, with its USING.
SELECT * FROM to_both(9, '-', 30);
ALTER TABLE t ALTER id TYPE bigint USING id + 100, ALTER lsn TYPE numeric USING lsn * 10;
SELECT send('t', 109, 'a', 200), send('t', 9, 'a', 1);

-- A tiebreak is remembered with the order, and a NULL key like any other.
CREATE TABLE tied (id int, at int, n int);
SELECT register('tied', key => '{id}', history => false, order_column => 'at', tiebreak_column => 'n');
CALL load('tied', 'SELECT NULL AS id, 5 AS at, 2 AS n', delete_when => 'true');
SELECT n, action FROM generate_series(1, 3) n LEFT JOIN LATERAL merge('tied', 'SELECT NULL AS id, 5 AS at, ' || n || ' AS n') ON true;

-- A role that may only load can be the first to delete.
CREATE ROLE regress_mh_loader;
CREATE TABLE fresh (LIKE plain);
SELECT register('fresh', key => '{id}', order_column => 'lsn', history => false);
GRANT SELECT, INSERT, UPDATE, DELETE ON fresh TO regress_mh_loader;
SET ROLE regress_mh_loader;
SELECT send('fresh', 1, '-', 30), send('fresh', 1, 'a', 10);
SELECT refused('42501', 'TABLE fresh_deletes');
RESET ROLE;

-- Deletes by one order say nothing about another.
ALTER TABLE fresh ADD edited date;
SELECT refused('55000', $$SELECT register('fresh', key => '{id}', order_column => 'edited', history => false)$$);
TRUNCATE fresh_deletes;
SELECT register('fresh', key => '{id}', order_column => 'edited', history => false);
SELECT action FROM merge('fresh', $$SELECT 1 AS id, date '2024-01-01' AS edited$$);

-- Without an order column a plain table has nothing to erase or prune.
CREATE TABLE bare (id int PRIMARY KEY);
SELECT register('bare', history => false);
SELECT refused('55000', $$SELECT erase('bare', '{"id": 1}')$$);
SELECT refused('55000', $$SELECT prune('bare', now())$$);

\i :root/sql/support/teardown.psql
