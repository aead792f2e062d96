-- Rows of a source table that are as they were at an earlier run are skipped, and no change is missed.
\set topic lasting_sources
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE s WITH (autovacuum_enabled = off) AS
SELECT g AS id, md5(g::text) AS v, 'w' || g AS w FROM generate_series(1, 3000) g;
CREATE TABLE t AS TABLE s;
SELECT register('t', key => '{id}');
ANALYZE s;

\set VERBOSITY terse
SET max_parallel_workers_per_gather = 0;
SELECT night();
SELECT night();

-- Edits of the source. What a run has written is compared once more.
UPDATE s SET v = 'changed' WHERE id <= 10;
UPDATE s SET v = v WHERE id BETWEEN 11 AND 15;
UPDATE s SET id = -20 WHERE id = 20;
DELETE FROM s WHERE id IN (30, 31);
INSERT INTO s VALUES (4000, 'new', 'new'), (NULL, 'no key', NULL), (NULL, NULL, NULL);
VACUUM (FREEZE) s, t;
SELECT night();
SELECT night();
SELECT night();

-- A new row that repeats an old key, beside a deleted one.
BEGIN;
INSERT INTO s SELECT * FROM s WHERE id = 100;
DELETE FROM s WHERE id = 101;
SELECT refused_quietly('21000', $$CALL load('t', 's')$$);
ROLLBACK;

-- Edits of the target, a batch from elsewhere, undo and erase.
UPDATE t SET v = 'by hand' WHERE id = 200;
DELETE FROM t WHERE id = 201;
UPDATE t SET is_current = false, valid_to = now() WHERE id = 202;
INSERT INTO t (id, v, is_current) VALUES (5000, 'by hand', true);
CALL load('t', $$SELECT 203 AS id, 'batch' AS v$$, missing => 'keep');
SELECT erase('t', '{"id": 204}');
SELECT night();
UPDATE s SET v = 'undone' WHERE id = 300;
SELECT night();
SELECT undo('t', (SELECT max(run_id) FROM runs WHERE target = 't'::regclass));
SELECT night();

-- Edits in the run's own transaction, before it and after it, and in its subtransactions.
BEGIN;
UPDATE s SET v = 'before' WHERE id = 400;
SELECT night();
UPDATE s SET v = 'after' WHERE id = 401;
UPDATE t SET v = 'after' WHERE id = 400 AND is_current;
SAVEPOINT lost;
UPDATE s SET v = 'lost' WHERE id = 402;
SELECT night();
ROLLBACK TO lost;
COMMIT;
SELECT night();

-- Rows that a run kept are still missing at the next.
DELETE FROM s WHERE id = 500;
SELECT night($$'s', missing => 'keep'$$);
SELECT night();

-- Views and subqueries that only pass columns on. Other columns, or other rows, mean another comparison.
CREATE VIEW passed AS SELECT w, v, id FROM s;
SELECT night($$'SELECT * FROM (TABLE passed) p'$$);
BEGIN;
SELECT night($$'SELECT id, w AS v, v AS w FROM s'$$);
ROLLBACK;
BEGIN;
SELECT night($$'SELECT * FROM s WHERE id <> 600'$$);
ROLLBACK;
DROP VIEW passed;
BEGIN;
DELETE FROM s WHERE id IS NULL;
ALTER TABLE s DROP w, ADD w text DEFAULT 'fast';
SELECT night();
ROLLBACK;
-- Or else the rows that were rolled back would pass for a long history.
ANALYZE t;

-- Runs that leave rows different say nothing for the next.
UPDATE s SET v = 'not taken' WHERE id = 700;
SELECT night($$'s', keys => 'new'$$);
SELECT night();
UPDATE s SET w = 'untracked' WHERE id = 701;
SELECT register('t', key => '{id}', untracked => '{w}', replace => true);
SELECT night();
SELECT night();
SELECT register('t', key => '{id}', replace => true);
SELECT night();

-- A source that is written anew.
VACUUM FULL s;
SELECT night();
UPDATE s SET v = CASE WHEN id = 800 THEN 'reloaded' ELSE v END;
SELECT night();
BEGIN;
CREATE TEMPORARY TABLE kept ON COMMIT DROP AS TABLE s;
TRUNCATE s;
INSERT INTO s SELECT * FROM kept WHERE id IS DISTINCT FROM 801;
COMMIT;
SELECT night();

-- A log that was copied in says nothing.
UPDATE merge_history.run_log SET label = label;
SELECT night();

-- Privileges and policies on the source hold.
CREATE ROLE lasting_loader;
GRANT ALL ON t TO lasting_loader;
SET ROLE lasting_loader;
SELECT refused('42501', $$CALL load('t', 's')$$);
RESET ROLE;
GRANT SELECT ON s TO lasting_loader;
ALTER TABLE s ENABLE ROW LEVEL SECURITY;
CREATE POLICY most ON s USING (id IS DISTINCT FROM 900);
SET ROLE lasting_loader;
SELECT night();
RESET ROLE;
DROP OWNED BY lasting_loader;
DROP ROLE lasting_loader;

-- A key of several columns, in a plain table with an order, and too many rows for the memory.
DROP TABLE t;
CREATE TABLE big WITH (autovacuum_enabled = off) AS
SELECT 'k' || g / 2 AS id, g % 2 AS part, 'a' AS v, 5 AS n FROM generate_series(1, 40000) g;
CREATE TABLE t AS TABLE big;
SELECT register('t', key => '{part, id}', history => false, order_column => 'n');
ANALYZE big;
SET merge_history.explain = on;
SET maintenance_work_mem = '1MB';
CALL load('t', 'big', missing => 'delete');
UPDATE big SET v = 'b', n = 6 WHERE id = 'k7';
UPDATE big SET v = 'stale', n = 4 WHERE id = 'k8' AND part = 0;
DELETE FROM big WHERE id = 'k9';
CALL load('t', 'big', missing => 'delete');
CALL load('t', 'big', missing => 'delete');
(TABLE big EXCEPT TABLE t) UNION ALL (TABLE t EXCEPT TABLE big);

\i :root/sql/support/teardown.psql
