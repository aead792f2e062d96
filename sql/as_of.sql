-- as_of and as_of_run: the rows that they give, wherever they are written.
\set topic as_of
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('t');
CALL load('t', pairs('1a 2b'), effective_at => jan(2));
CALL load('t', pairs('1x'), effective_at => jan(4));
CALL load('t', pairs('1x 2b 3c'), effective_at => jan(6), run_id => 5);

SELECT day, (SELECT array_agg(id || v ORDER BY id) FROM t WHERE as_of(t, jan(day))) FROM generate_series(1, 7) day;
SELECT run, (SELECT array_agg(id || v ORDER BY id) FROM t WHERE as_of_run(t, run)) FROM generate_series(0, 6) run;
SELECT count(*) FROM t WHERE as_of(t, NULL) OR as_of_run(t, NULL);

-- As a value it is true or false, also for open versions, so NOT works.
SELECT id, v, as_of(t, jan(4)), NOT as_of(t.*, jan(4)), as_of_run(t, 1) FROM t ORDER BY id, run_id;
SELECT v FROM t WHERE as_of(at => jan(3), version => t) ORDER BY 1;

-- Outer joins: in ON it picks the version, and a null-extended row is never valid.
CREATE TABLE fact AS SELECT id, jan(day) AS at FROM (VALUES (1, 1), (1, 3), (1, 4), (2, 5), (9, 5)) v(id, day);
SELECT f.id, f.at, t.v FROM fact f LEFT JOIN t ON t.id = f.id AND as_of(t, f.at) ORDER BY 1, 2;
SELECT f.id, as_of(t, f.at) IS TRUE, as_of_run(t, 5) IS TRUE FROM fact f LEFT JOIN t ON t.id = f.id WHERE f.id = 9;
SELECT count(*) FROM fact f LEFT JOIN t ON t.id = f.id WHERE as_of(t, f.at);
SELECT count(*) FROM fact f FULL JOIN t ON t.id = f.id WHERE as_of_run(t, 0);

-- The same where a NULL flag would otherwise pass for open, and NULL runs for run 0.
CREATE TABLE bare (id int, since date, until date, made int, ended int);
INSERT INTO bare VALUES (1, '2024-01-01', NULL, NULL, NULL);
SELECT register('bare', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', run_column => 'made',
    closed_run_column => 'ended');
SELECT DISTINCT f.id, as_of(b, f.at) IS TRUE, as_of_run(b, 0) IS TRUE FROM fact f LEFT JOIN bare b USING (id) ORDER BY 1;

-- A volatile or set-returning argument is evaluated once per row.
CREATE SEQUENCE calls;
CREATE FUNCTION counted() RETURNS timestamptz LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('calls'); RETURN jan(9); END$$;
SELECT count(*) FROM t WHERE as_of(t, counted());
SELECT count(*) FROM t WHERE as_of_run(t, 100 + nextval('calls'));
SELECT last_value = 2 * (SELECT count(*) FROM t) FROM calls;
SELECT as_of(t, jan(generate_series(3, 4))) FROM t WHERE v = 'a';
SELECT count(*) FROM t WHERE as_of(t, (SELECT max(at) FROM fact));

-- Rows of the table's type from anywhere: variables, functions, subqueries, triggers.
DO $$
DECLARE
    typed t;
    untyped record;
BEGIN
    SELECT * INTO typed FROM t WHERE v = 'a';
    SELECT t INTO untyped FROM t WHERE v = 'a';
    RAISE NOTICE '% % %', as_of(typed, jan(3)), as_of(typed, jan(4)), as_of(untyped.t, jan(3));
END $$;
CREATE FUNCTION versions() RETURNS SETOF t LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE t; END';
SELECT v FROM versions() r WHERE as_of(r, jan(5));
SELECT (s.whole).v FROM (SELECT t AS whole FROM t OFFSET 0) s WHERE as_of(s.whole, jan(5));
SELECT as_of(NULL::t, jan(5)) IS TRUE;
SELECT count(*) FROM fact f WHERE EXISTS (SELECT FROM t WHERE t.id = f.id AND as_of(t, f.at));
SELECT v FROM t WHERE EXISTS (SELECT FROM fact f WHERE as_of(t, f.at) AND f.id = 9 OFFSET 0);

-- In a view's definition, and on a view of the table.
CREATE VIEW on_the_third AS SELECT id, v FROM t WHERE as_of(t, jan(3));
SELECT * FROM on_the_third ORDER BY id;
CREATE VIEW everything AS SELECT * FROM t;
CREATE VIEW renamed AS SELECT valid_to AS until, v, valid_from AS since, is_current FROM everything WHERE id = 1;
SELECT v FROM everything e WHERE as_of(e, jan(5));
SELECT v FROM renamed r WHERE as_of(r, jan(3));
SELECT f.id, e.v FROM fact f LEFT JOIN everything e ON e.id = f.id AND as_of(e, f.at) ORDER BY f.id, f.at;

-- Where the row's table cannot be known, the error says what to write.
SELECT refused('55000', $$SELECT count(*) FROM (SELECT * FROM t OFFSET 0) s WHERE as_of(s, jan(5))$$);
SELECT refused('55000', $$SELECT as_of(ROW(1, 2), jan(5))$$);
SELECT refused('55000', $$SELECT as_of(f, jan(5)) FROM fact f$$);
SELECT refused('55000', $$SELECT as_of(id, jan(5)) FROM t$$);
CREATE VIEW no_period AS SELECT id, v FROM t;
CREATE VIEW look_alike AS SELECT id, valid_from - interval '1 day' AS valid_from, valid_to, is_current FROM t;
SELECT refused('55000', $$SELECT as_of(n, jan(5)) FROM no_period n$$);
SELECT refused('55000', $$SELECT as_of(l, jan(5)) FROM look_alike l$$);

-- Cached plans notice a new registration, and the loss of one.
CREATE TABLE two_periods (id int, a_from date, a_to date, b_from date, b_to date);
INSERT INTO two_periods VALUES (1, '2024-01-01', '2024-01-02', '2024-01-03', '2024-01-04');
SELECT register('two_periods', key => '{id}', valid_from_column => 'b_from', valid_to_column => 'b_to');
CREATE VIEW through_view AS TABLE two_periods;
SET plan_cache_mode = force_generic_plan;
PREPARE valid(timestamptz) AS SELECT as_of(p, $1), (SELECT as_of(v, $1) FROM through_view v) FROM two_periods p;
PREPARE valid_value(two_periods) AS SELECT as_of($1, jan(1) + '1 hour');
\set value '(1,2024-01-01,2024-01-02,2024-01-03,2024-01-04)'
EXECUTE valid(jan(1));
EXECUTE valid_value(:'value');
SELECT register('two_periods', key => '{id}', valid_from_column => 'a_from', valid_to_column => 'a_to');
EXECUTE valid(jan(1));
EXECUTE valid_value(:'value');
SELECT register('two_periods', key => '{id}', valid_from_column => 'a_from', valid_to_column => 'a_to', time_zone => 'America/Lima');
EXECUTE valid(jan(1));
EXECUTE valid_value(:'value');
SELECT unregister('two_periods');
SELECT refused('55000', 'EXECUTE valid(jan(1))');

-- Through column aliases and a security barrier, and in an UPDATE. A view must take both ends from one row.
SELECT b FROM t renamed(a, b, c, d) WHERE as_of(renamed, jan(5));
CREATE VIEW barrier WITH (security_barrier) AS TABLE t;
SELECT v FROM barrier b WHERE as_of(b, jan(5));
UPDATE t SET v = upper(v) WHERE as_of(t, jan(5)) RETURNING v, as_of(t, jan(3));
CREATE VIEW crossed AS SELECT one.valid_from, other.valid_to FROM t one, t other;
SELECT refused('55000', 'SELECT as_of(c, jan(5)) FROM crossed c');

\i :root/sql/support/teardown.psql
