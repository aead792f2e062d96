-- A key that expires gets an open version that says so.
\set topic tombstones
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (sk serial PRIMARY KEY, id int, v text, gone boolean);
SELECT register('t', key => '{id}', tombstone_column => 'gone');
CALL load('t', pairs('1a 2b'), effective_at => jan(1));

-- One expired. It has the last values and a surrogate key of its own, and readers skip it.
SELECT action, old_row - 'sk', new_row FROM merge('t', pairs('1a'), effective_at => jan(2));
SELECT spans('t', 'v, gone, is_current'), (SELECT count(DISTINCT sk) FROM t);
SELECT id FROM t WHERE as_of(t, jan(2));
SELECT id FROM t WHERE as_of_run(t, 2);

-- It is never missing, and deleting it again changes nothing. The key's return closes it, even with the same values.
CALL load('t', pairs('1a'), effective_at => jan(3));
CALL load('t', pairs('2'), missing => 'keep', delete_when => 'true', effective_at => jan(3));
SELECT action, old_row, new_row - 'sk' FROM merge('t', pairs('1a 2b'), effective_at => jan(4));
SELECT spans('t', 'v, gone');
SELECT run_id, action, key FROM changes('t', 2, 5) ORDER BY 1;
SELECT action, key FROM changes_between('t', jan(1), jan(3));
SELECT count(*) FROM verify('t');

-- undo reopens it, and then takes it away.
SELECT undo('t', 5);
SELECT spans('t', 'v, gone');
SELECT undo('t', 2);
SELECT spans('t', 'v, gone');

-- The flag is not the source's to set.
SELECT refused('42703', $$CALL load('t', 'SELECT 1 AS id, ''a'' AS v, true AS gone', missing => 'keep')$$);

-- Tombstones do not count for the guard, on either side of its fraction.
CALL load('t', $$SELECT g AS id, 'a' AS v FROM generate_series(1, 100) g$$, effective_at => jan(5));
CALL load('t', $$SELECT g AS id, 'a' AS v FROM generate_series(1, 20) g$$, max_missing => 1, effective_at => jan(6));
CALL load('t', $$SELECT g AS id, 'a' AS v FROM generate_series(1, 20) g$$, max_missing => 0, effective_at => jan(7));
SELECT refused('22000', $$CALL load('t', pairs('1a'))$$);

-- With an order column: missing and deleted keys get one, late rows are stale, and a missing key returns as it was.
CREATE TABLE o (id int, v text, lsn int, gone text);
SELECT register('o', key => '{id}', order_column => 'lsn', tombstone_column => 'gone');
CALL load('o', $$SELECT g AS id, 'a' AS v, 10 AS lsn FROM generate_series(1, 3) g$$, effective_at => jan(1));
CALL load('o', $$SELECT * FROM (VALUES (1, 'a', 10), (2, '-', 30)) v(id, v, lsn)$$, delete_when => $$v = '-'$$, missing => 'expire', effective_at => jan(2));
CALL load('o', $$SELECT * FROM (VALUES (1, 'a', 10), (2, 'late', 20), (3, 'a', 10)) v(id, v, lsn)$$, effective_at => jan(3));
SELECT spans('o', 'v, gone');

-- The flag's types. A NULL in a row that was there before is no tombstone.
CREATE FUNCTION flags(type text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    shown text;
BEGIN
    EXECUTE format('CREATE TABLE typed (id int, v text, gone %s)', type);
    INSERT INTO typed VALUES (1, 'a');
    PERFORM register('typed', key => '{id}', tombstone_column => 'gone');
    PERFORM merge('typed', pairs('2a'));
    SELECT string_agg(coalesce(gone::text, 'NULL'), ' ' ORDER BY id, run_id NULLS FIRST) INTO shown FROM typed;
    DROP TABLE typed;
    RETURN shown;
END $$;
SELECT type, flags(type) FROM unnest('{boolean, smallint, numeric, char(1), varchar(1), text, varchar(5)}'::text[]) type;

-- Restating keeps them in step: a gap gets one, and each has the values of the version before it.
CREATE TABLE r (id int, v text, gone boolean);
SELECT register('r', key => '{id}', tombstone_column => 'gone');
CALL load('r', pairs('1a 2a 3a'), effective_at => jan(1));
CALL load('r', pairs('1a'), effective_at => jan(9));
CALL load('r', pairs('1- 2b 4d'), delete_when => $$v = '-'$$, restate => true, effective_at => jan(5), effective_until => jan(9));
CALL load('r', pairs('3a'), restate => true, effective_at => jan(9), effective_until => jan(12));
SELECT spans('r', 'v, gone');

-- Also around versions of no length, whose tombstones follow nothing or each other.
CALL load('r', pairs('5a 6a'), missing => 'keep', effective_at => jan(15));
CALL load('r', pairs('5 6'), missing => 'keep', delete_when => 'true', effective_at => jan(15));
CALL load('r', pairs('5b'), restate => true, effective_at => jan(10), effective_until => jan(11));
CALL load('r', pairs('6b'), restate => true, effective_at => jan(17), effective_until => jan(18));
SELECT spans('r', 'v, gone') OFFSET 4;
SELECT prune('r', jan(20));
SELECT spans('r', 'v, gone');

\i :root/sql/support/teardown.psql
