-- undo takes back a run and all later ones.
\set topic undo
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (sk serial PRIMARY KEY, id int, v text);
SELECT register('t', key => '{id}');
CALL load('t', pairs('1a 2b'), effective_at => jan(1));
CREATE TABLE after_1 AS TABLE t;

-- A bad run changes 1, expires 2 and adds 3.
CALL load('t', pairs('1x 3c'), effective_at => jan(9));
SELECT undo('t', 2);
SELECT same_rows('TABLE after_1', 'TABLE t');
SELECT undo('t', 2);

-- Loading goes on with a new id, and may be dated before the undone run.
CALL load('t', pairs('1p 2b'), effective_at => jan(2));
SELECT refused('22023', $$CALL load('t', pairs('1p 2b'), run_id => 2)$$);
SELECT undo('t', 2), count(*) FROM t;

-- Several at once, with a key that left and returned. Those undone before are not counted again.
CALL load('t', pairs('1q'), effective_at => jan(3));
CALL load('t', pairs('1r 2b'), effective_at => jan(3));
CALL load('t', pairs('1s 2b'), effective_at => jan(4));
SELECT undo('t', 6);
SELECT undo('t', 3);
SELECT same_rows('TABLE after_1', 'TABLE t');
SELECT run_id, undone FROM runs ORDER BY 1;
SELECT refused('22023', $$SELECT undo('t', 7)$$);
SELECT refused('22023', $$SELECT undo('t', 0)$$);
SELECT refused('22023', $$SELECT undo('t', NULL)$$);

-- A referenced version is not deleted, whatever the foreign key would do; one that is only reopened may be referenced.
CALL load('t', pairs('1z 2b'));
CREATE FUNCTION with_fact(action text, statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    error text;
BEGIN
    EXECUTE format('CREATE TABLE fact (sk int REFERENCES t ON DELETE %s)', action);
    INSERT INTO fact SELECT sk FROM t WHERE v = 'z';
    SET CONSTRAINTS ALL IMMEDIATE;
    error := refused('23503', statement);
    DROP TABLE fact;
    RETURN error;
END $$;
SELECT DISTINCT with_fact(action, $$SELECT undo('t', 7)$$)
FROM unnest('{CASCADE, SET NULL, SET DEFAULT, RESTRICT, NO ACTION DEFERRABLE INITIALLY DEFERRED}'::text[]) action;
CREATE TABLE fact (sk int REFERENCES t ON DELETE CASCADE);
INSERT INTO fact SELECT sk FROM t WHERE v = 'a' UNION ALL SELECT NULL;
SELECT undo('t', 7), count(*) FROM fact;

-- A reference from the table itself counts too.
CREATE TABLE staff (sk serial PRIMARY KEY, id int, boss int REFERENCES staff ON DELETE CASCADE);
SELECT register('staff', key => '{id}');
CALL load('staff', 'SELECT * FROM (VALUES (10, 1, NULL), (20, 2, 10)) v(sk, id, boss)');
SELECT refused('23503', $$SELECT erase('staff', '{"id": 1}')$$);
SELECT erase('staff', '{"id": 2}'), erase('staff', '{"id": 1}');

-- Other layouts come back exactly too, down to the rows from before the first run.
CREATE TABLE dim (id int, v text, live char(1), since date, until date, n int, made int, ended int);
INSERT INTO dim VALUES (1, 'a', 'N', '2022-01-01', '2022-12-31', 1, NULL, NULL), (1, 'b', 'Y', '2023-01-01', '9999-12-31', 2, NULL, NULL);
CREATE TABLE dim_before AS TABLE dim;
SELECT register('dim', key => '{id}', current_column => 'live', valid_from_column => 'since', valid_to_column => 'until',
    version_column => 'n', run_column => 'made', closed_run_column => 'ended', open_end => '9999-12-31', end_offset => '1 day');
CALL load('dim', pairs('1c 2d'));
SELECT undo('dim', 1);
SELECT same_rows('TABLE dim_before', 'TABLE dim');
CALL load('dim', pairs('1c 2d'), effective_at => jan(1));
SELECT rows_of('dim');

-- A row that was inserted by hand after the key expired is not doubled by reopening the old one.
CALL new_history_table('by_hand');
CALL load('by_hand', pairs('1a 2b'));
CALL load('by_hand', pairs('1a'));
INSERT INTO by_hand VALUES (2, 'manual');
SELECT refused('55000', $$SELECT undo('by_hand', 2)$$);

-- Versions that were copied in with run ids of their own belong to no run of this table.
CALL new_history_table('copied');
INSERT INTO copied VALUES (1, 'a', jan(1), NULL, true, 7, NULL);
CALL load('copied', pairs('1a 2b'));
SELECT refused('55000', $$SELECT undo('copied', 1)$$);

\i :root/sql/support/teardown.psql
