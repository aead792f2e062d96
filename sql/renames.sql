-- A run stays with its table, whatever is renamed meanwhile.
\set topic renames
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE FUNCTION running(statements text) RETURNS int LANGUAGE plpgsql AS $$BEGIN EXECUTE statements; RETURN 1; END$$;
CREATE FUNCTION after(statements text) RETURNS text LANGUAGE sql
RETURN format($$SELECT running(%L) AS id, 'b' AS v$$, statements);

-- Another table takes the name, with another type in the same column.
CREATE TABLE t (id int PRIMARY KEY, v text);
CREATE TABLE t_new (id int PRIMARY KEY, v bigint);
INSERT INTO t VALUES (1, 'a');
INSERT INTO t_new VALUES (1, 400);
SELECT register('t', history => false);
CALL load('t', after('ALTER TABLE t RENAME TO t_old; ALTER TABLE t_new RENAME TO t'));
SELECT (SELECT v FROM t_old), (SELECT v FROM t);

-- Two schemas change places, under a scan, a lookup and cached plans, with direct writes and with SQL.
CREATE SCHEMA renames_live CREATE TABLE t (id int, v text);
CREATE SCHEMA renames_next CREATE TABLE t (id int, v text);
SELECT 'renames_live.t'::regclass::oid AS target, 'renames_next.t'::regclass::oid AS other \gset
SELECT register(oid, key => '{id}') FROM unnest(ARRAY[:target, :other]::regclass[]) oid;
CALL load(:target, pairs('1a 2a 3a'), effective_at => jan(1));
CALL load(:other, pairs('3x 1x'), effective_at => jan(1));
SELECT after('ALTER SCHEMA renames_live RENAME TO renames_old; ALTER SCHEMA renames_next RENAME TO renames_live;
    ALTER SCHEMA renames_old RENAME TO renames_next') AS swapping \gset
CALL load(:target, :'swapping', scope => 'id < 3', missing => 'expire', effective_at => jan(2));
SET merge_history.shortcuts = off;
CALL load(:target, pairs('1c'), missing => 'keep', effective_at => jan(3));
CALL load(:target, :'swapping', missing => 'keep', effective_at => jan(4));
CALL load(:target, replace(:'swapping', '''b''', '''d'''), missing => 'keep', effective_at => jan(5));
RESET merge_history.shortcuts;
SELECT rows_of(:target);
SELECT rows_of(:other);
SET client_min_messages = warning;
DROP SCHEMA renames_live, renames_next CASCADE;
RESET client_min_messages;

-- Two columns of one type change names.
CREATE TABLE two (id int PRIMARY KEY, v text, w text);
INSERT INTO two VALUES (1, 'a', 'b');
SELECT register('two', history => false);
SELECT refused('55006', $$CALL load('two', after('ALTER TABLE two RENAME v TO x; ALTER TABLE two RENAME w TO v;
    ALTER TABLE two RENAME x TO w'))$$);
TABLE two;

-- A trigger hands the name on between two steps of the write.
CREATE TABLE late (id int PRIMARY KEY, v text);
CREATE TABLE late_new (LIKE late);
INSERT INTO late VALUES (1, 'a'), (2, 'a');
CREATE FUNCTION swap() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    ALTER TABLE late RENAME TO late_old;
    ALTER TABLE late_new RENAME TO late;
    RETURN NULL;
END $$;
CREATE TRIGGER swap BEFORE UPDATE ON late EXECUTE FUNCTION swap();
SELECT register('late', history => false);
CALL load('late', pairs('1b 3c'));
SELECT (SELECT array_agg(late_old ORDER BY id) FROM late_old), (SELECT count(*) FROM late);

\i :root/sql/support/teardown.psql
