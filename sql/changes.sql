-- changes rebuilds from the table the very rows that merge returned.
\set topic changes
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (sk serial, id int, v text, n numeric, doc json, loud text GENERATED ALWAYS AS (upper(v)) STORED);
SELECT register('t', key => '{id}');
CREATE TABLE returned AS SELECT * FROM merge('t', pairs('1a 2b 3'), effective_at => jan(1));
INSERT INTO returned SELECT * FROM merge('t', pairs('1x 3c 4d'), effective_at => jan(2));
INSERT INTO returned SELECT * FROM merge('t', pairs('1x 3c 4d'), effective_at => jan(2));
INSERT INTO returned SELECT * FROM merge('t', pairs('1a 2b 3c'), effective_at => jan(2));
INSERT INTO returned SELECT * FROM merge('t', $$SELECT unnest('{1,NULL}'::int[]) AS id, 1.0 AS n, '[]' AS doc$$,
    missing => 'keep', run_id => 10);
INSERT INTO returned SELECT * FROM merge('t', $$SELECT NULL AS id, 1.00 AS n, '[1]' AS doc$$, missing => 'keep');

SELECT * FROM changes('t', 2) ORDER BY key;
SELECT run, same_rows(format('SELECT * FROM changes(''t'', %s)', run), 'SELECT * FROM returned WHERE run_id = ' || run)
FROM unnest('{1,2,3,4,10,11}'::int[]) run;

-- A range gives each run's own changes, not their net effect.
SELECT same_rows($$SELECT * FROM changes('t', 1, 99)$$, 'TABLE returned');
SELECT run_id, action FROM changes('t', 2, 4) WHERE key = '{"id": 2}' ORDER BY 1;
SELECT count(*) FROM changes('t', 5, 9);
SELECT refused('22023', $$SELECT changes('t', 4, 2)$$);
SELECT refused('22023', $$SELECT changes('t', NULL)$$);
SELECT refused('55000', $$SELECT changes('returned', 1)$$);

-- It only reads. An undone run has no changes, an erased key is in none, and pruned runs are refused.
BEGIN READ ONLY;
SELECT count(*) FROM changes('t', 1);
COMMIT;
SELECT undo('t', 11), erase('t', '{"id": 3}');
SELECT count(*) FROM changes('t', 11);
SELECT key FROM changes('t', 1) ORDER BY 1;
SELECT prune('t', jan(2));
SELECT refused('55000', $$SELECT changes('t', 2)$$);
SELECT same_rows($$SELECT * FROM changes('t', 10)$$, 'SELECT * FROM returned WHERE run_id = 10');

\i :root/sql/support/teardown.psql
