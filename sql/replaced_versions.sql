-- What restating replaces is kept beside the table, follows its DDL, and shows no role more than the table does.
\set topic replaced_versions
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE ROLE regress_mh_owner;
CREATE ROLE regress_mh_heir;
CREATE ROLE regress_mh_tenant;
CREATE ROLE regress_mh_stranger;
CREATE VIEW companions AS SELECT attrelid::regclass, relowner::regrole FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
WHERE attname = 'merge_history_run' AND relkind = 'r' ORDER BY relname;
GRANT SELECT ON companions TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE regress_mh_owner GRANT SELECT ON TABLES TO regress_mh_stranger;

-- The first run that needs it makes it, for the owner, though its role may only load. A dry run does not.
SET ROLE regress_mh_owner;
CREATE TABLE t (id int, v text, price int, spare text, tenant text DEFAULT 'regress_mh_tenant');
REVOKE ALL ON t FROM regress_mh_stranger;
GRANT SELECT, INSERT, UPDATE, DELETE ON t TO regress_mh_tenant;
SELECT register('t', key => '{id}');
CALL load('t', $$SELECT * FROM (VALUES (1, 'a', 150, 'regress_mh_tenant'), (2, 'secret', 250, 'other')) v(id, v, price, tenant)$$, effective_at => jan(1));
SET ROLE regress_mh_tenant;
CREATE VIEW fix AS SELECT generate_series(1, 2) AS id, 'fixed' AS v, 'regress_mh_tenant' AS tenant;
CALL load('t', 'fix', restate => true, effective_at => jan(1), effective_until => 'infinity', dry_run => true);
TABLE companions;
CALL load('t', 'fix', restate => true, effective_at => jan(1), effective_until => 'infinity');
TABLE companions;
SELECT spans('known_at_run(NULL::t, 1)');

-- Default privileges do not reach it, and known_at needs the right to read the table, with all its columns.
SET ROLE regress_mh_stranger;
SELECT refused('42501', 'TABLE t_replaced');
SELECT refused('42501', 'SELECT id FROM known_at_run(NULL::t, 1)');
SELECT refused('42501', $$SELECT * FROM changes_between('t', jan(1), jan(2))$$);
SET ROLE regress_mh_owner;
GRANT SELECT (id, valid_from, valid_to, is_current, run_id, closed_run_id) ON t TO regress_mh_stranger;
SET ROLE regress_mh_stranger;
SELECT refused('42501', 'SELECT v FROM known_at_run(NULL::t, 1)');
SELECT refused('42501', $$SELECT * FROM changes_between('t', jan(1), jan(2))$$);

-- Policies apply to the values that a kept version had: key 2 belonged to another tenant then.
SET ROLE regress_mh_owner;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON t USING (tenant = current_user);
SET ROLE regress_mh_tenant;
SELECT id, v FROM known_at_run(NULL::t, 1);
SELECT count(*) FROM known_at_run(NULL::t, 1, '{"id": 2}');
SELECT refused('42501', $$CALL load('t', 'fix', restate => true, effective_at => jan(1), effective_until => jan(2))$$);
SET row_security = off;
SELECT refused('42501', 'SELECT * FROM known_at_run(NULL::t, 1)');
RESET row_security;

-- Restrictive policies, those with a subquery, and those that hold the owner too.
SET ROLE regress_mh_owner;
CREATE TABLE banned AS SELECT 'a' AS word;
GRANT SELECT ON banned TO regress_mh_tenant;
CREATE POLICY decent ON t AS RESTRICTIVE FOR SELECT USING (NOT EXISTS (SELECT FROM banned WHERE word = v));
SELECT count(*) FROM known_at_run(NULL::t, 1);
ALTER TABLE t FORCE ROW LEVEL SECURITY;
SELECT count(*), (SELECT count(*) FROM t_replaced) FROM known_at_run(NULL::t, 1);
SET ROLE regress_mh_tenant;
SELECT count(*) FROM known_at_run(NULL::t, 1);
RESET ROLE;
DROP POLICY decent ON t;
DROP POLICY own_rows ON t;
ALTER TABLE t DISABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY;

-- Columns are renamed, dropped, added with their default, and retyped with their USING.
SET ROLE regress_mh_owner;
ALTER TABLE t RENAME v TO name;
ALTER TABLE t DROP spare, DROP tenant, ADD colour text NOT NULL DEFAULT 'red', ALTER price TYPE numeric(5,2) USING price / 100.0;
ALTER TABLE t ADD spare int;
ALTER TABLE t ALTER id TYPE text USING 'k' || id;
CALL load('t', $$SELECT 'k1' AS id, 5 AS weight$$, missing => 'keep', extra_columns => 'add', effective_at => jan(2));
SELECT id, name, price, colour, spare, weight FROM known_at_run(NULL::t, 1) ORDER BY id;
SELECT columns_of('t_replaced');
SELECT name FROM known_at_run(NULL::t, 1, '{"id": "k2"}');
BEGIN;
SELECT undo('t', 2);
SELECT id, name, price, colour FROM t ORDER BY id;
ROLLBACK;

-- Name, schema and owner.
RESET ROLE;
CREATE SCHEMA regress_mh_elsewhere AUTHORIZATION regress_mh_heir;
ALTER TABLE t RENAME TO item;
ALTER TABLE item SET SCHEMA regress_mh_elsewhere;
ALTER TABLE regress_mh_elsewhere.item OWNER TO regress_mh_heir;
TABLE companions;
ALTER TABLE regress_mh_elsewhere.item SET SCHEMA replaced_versions;

-- erase and TRUNCATE cover it, and undo brings nothing of theirs back.
SELECT erase('item', '{"id": "k2"}');
SELECT id FROM item_replaced;
BEGIN;
TRUNCATE item;
SELECT count(*) FROM item_replaced;
SELECT count(*) FROM known_at_run(NULL::item, 1);
ROLLBACK;

-- So does prune, after which the run cannot be undone.
BEGIN;
SELECT prune('item', clock_timestamp());
SELECT count(*) FROM item_replaced;
SELECT refused('55000', $$SELECT undo('item', 2)$$);
ROLLBACK;

-- Losing it is not silent, and takes a deliberate call to accept.
BEGIN;
DROP TABLE item_replaced;
SELECT refused('55000', 'SELECT * FROM known_at_run(NULL::item, 1)');
SELECT refused('55000', $$SELECT undo('item', 2)$$);
SELECT refused('55000', $$SELECT register('item', key => '{id}')$$);
SELECT register('item', key => '{id}', replace => true);
SELECT refused('55000', $$SELECT undo('item', 2)$$);
SELECT refused('55000', 'SELECT * FROM known_at_run(NULL::item, 1)');
ROLLBACK;

-- Without the extension the table is an ordinary one, and no data is dropped.
BEGIN;
SET LOCAL client_min_messages = warning;
DROP EXTENSION merge_history CASCADE;
TRUNCATE item;
SELECT count(*), (SELECT count(*) FROM pg_trigger WHERE tgrelid = 'item'::regclass) FROM item_replaced;
ROLLBACK;

-- It goes with unregister and with DROP TABLE. A table of the user's with its name is left alone.
SELECT unregister('item');
SELECT count(*), (SELECT count(*) FROM pg_trigger WHERE tgrelid = 'item'::regclass) FROM companions;
CALL new_history_table('u');
CREATE TABLE u_replaced AS SELECT 'mine' AS note;
CALL load('u', pairs('1a'), effective_at => jan(1));
CALL load('u', pairs('1b'), effective_at => jan(1), restate => true);
SELECT spans('known_at_run(NULL::u, 1)');
DROP TABLE u;
SELECT note, (SELECT count(*) FROM companions) FROM u_replaced;

-- A tenant that takes a key which another once had neither overwrites what is kept of it, nor receives its events.
CREATE TABLE shared (id int, name text, v text, tenant text DEFAULT current_user);
CREATE TABLE shared_feed (id int, v text, at timestamptz, tenant text DEFAULT current_user);
SELECT register('shared', key => '{id}', overwrite_all => '{name}'),
    register('shared_feed', key => '{id}', order_column => 'at', event_time => true, untracked => '{at}');
CALL load('shared', rows => '[{"id": 1, "name": "theirs"}]', effective_at => jan(1));
CALL load('shared', 'SELECT 1 AS id', delete_when => 'true', restate => true, effective_at => jan(1), effective_until => 'infinity');
CALL load('shared_feed', $$SELECT 1 AS id, 'secret' AS v, jan(day) AS at FROM unnest('{1, 5, 9}'::int[]) day$$, delete_when => 'at = jan(9)');
GRANT SELECT, INSERT, UPDATE ON shared, shared_feed TO regress_mh_tenant;
ALTER TABLE shared ENABLE ROW LEVEL SECURITY;
ALTER TABLE shared_feed ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON shared USING (tenant = current_user);
CREATE POLICY own_rows ON shared_feed USING (tenant = current_user);
SET ROLE regress_mh_tenant;
SELECT action FROM unnest('{mine, renamed}'::text[]) name, merge('shared', rows => jsonb_build_array(jsonb_build_object('id', 1, 'name', name)));
SELECT refused('42501', $$CALL load('shared_feed', 'SELECT 1 AS id, ''mine'' AS v, jan(3) AS at')$$);

-- Its own idle events serve it as ever.
CALL load('shared_feed', $$SELECT 2 AS id, 'a' AS v, jan(day) AS at FROM unnest('{1, 5}'::int[]) day$$);
CALL load('shared_feed', $$SELECT 2 AS id, 'b' AS v, jan(3) AS at$$);
SELECT spans('shared_feed');
RESET ROLE;
SELECT name FROM known_at_run(NULL::shared, 1);

-- The events that a table keeps follow its columns too.
CREATE TABLE feed (id int, v text, n int, at timestamptz);
SELECT register('feed', key => '{id}', order_column => 'at', event_time => true, untracked => '{at}');
CALL load('feed', rows => '[{"id": 1, "v": "a", "n": 1, "at": "2024-01-01"}, {"id": 1, "n": 1, "at": "2024-01-05"}]');
ALTER TABLE feed RENAME v TO name;
ALTER TABLE feed ALTER n TYPE text USING 'n' || n, ADD colour text DEFAULT 'red';
CALL load('feed', rows => '[{"id": 1, "name": "late", "n": "n2", "colour": "red", "at": "2024-01-03"}]');
SELECT spans('feed', 'name, n, colour');

\i :root/sql/support/teardown.psql
