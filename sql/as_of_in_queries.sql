-- as_of gives what the comparisons written by hand give, wherever it stands in a query.
\set topic as_of_in_queries
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('c');
CALL load('c', pairs('1a 3c'), effective_at => jan(1)) \gset
CALL load('c', pairs('1b'), effective_at => jan(3)) \gset
CREATE TABLE o AS VALUES (1), (2), (3);
ALTER TABLE o RENAME column1 TO id;
CREATE TABLE ship AS SELECT 1 AS id, NULL::timestamptz AS at UNION ALL SELECT 3, jan(2);
CREATE VIEW everything AS TABLE c;
CREATE VIEW shipped AS SELECT id, coalesce(at, jan(4)) AS at FROM ship;

-- The time, or the row, comes from the nullable side of an outer join.
SELECT o.id, c.v FROM o LEFT JOIN shipped s USING (id) LEFT JOIN c ON c.id = o.id AND as_of(c, s.at) ORDER BY 1;
SELECT o.id, e.v FROM o LEFT JOIN everything e USING (id) WHERE as_of(e, jan(2)) ORDER BY 1;
SELECT o.id, e.v FROM o LEFT JOIN everything e ON e.id = o.id AND as_of(e, jan(4)) ORDER BY 1;
SELECT o.id, e.v, as_of(e, jan(2)), as_of_run(e, 2) FROM o LEFT JOIN everything e USING (id) ORDER BY 1, 2;

-- Grouping sets.
SELECT s.id, count(*) FROM shipped s JOIN c ON as_of(c, s.at) GROUP BY ROLLUP (s.id, s.at) ORDER BY 1, 2;
SELECT v, count(*) FROM everything e WHERE as_of(e, jan(2)) GROUP BY ROLLUP (v) ORDER BY 1;

-- A view that groups by the period.
CREATE VIEW counted AS SELECT valid_from, valid_to, count(*) FROM c GROUP BY 1, 2;
SELECT count FROM counted g WHERE as_of(g, jan(2));
SELECT count FROM counted g WHERE as_of(g, clock_timestamp());

-- A collation that is named inside the time stays.
CREATE FUNCTION collation_of(text) RETURNS text LANGUAGE plpgsql STABLE AS $$BEGIN RETURN COLLATION FOR ($1); END$$;
SELECT v, as_of(c, CASE collation_of(v COLLATE "POSIX") WHEN '"POSIX"' THEN jan(2) END) FROM c ORDER BY v;

-- A NULL time gives NULL, also where the open end is a value.
CREATE TABLE dated AS SELECT 1 AS id, jan(1) AS since, jan(2) AS until;
SELECT register('dated', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', open_end => '9999-12-31');
SELECT as_of(d, NULL::timestamptz), as_of(d, s.at) FROM dated d JOIN ship s USING (id);

\i :root/sql/support/teardown.psql
