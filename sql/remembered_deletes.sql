-- The companion table in which an event-time table remembers its deletes.
\set topic remembered_deletes
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE ROLE regress_mh_owner;
CREATE ROLE regress_mh_heir;
CREATE ROLE regress_mh_loader;
CREATE ROLE regress_mh_stranger;
CREATE VIEW companions AS SELECT oid::regclass, relowner::regrole FROM pg_class
WHERE relkind = 'r' AND relname LIKE '%deletes%' AND relnamespace <> 'pg_catalog'::regnamespace ORDER BY relname;
CREATE FUNCTION event(target regclass, id int, v text, day int) RETURNS text LANGUAGE sql
RETURN (SELECT action FROM merge(target, format('SELECT %s AS id, %L AS v, jan(%s) AS at', id, v, day), delete_when => $$v = '-'$$));

-- It has the target's owner, whoever registers.
CREATE TABLE t (id int, v text, at timestamptz);
ALTER TABLE t OWNER TO regress_mh_owner;
SELECT register('t', key => '{id}', order_column => 'at', event_time => true);
TABLE companions;

-- A role that may load the target needs no grant on it; others cannot read it.
GRANT SELECT, INSERT, UPDATE ON t TO regress_mh_loader;
SET ROLE regress_mh_loader;
SELECT event('t', id, '-', 5) FROM generate_series(1, 4) id;
SELECT event('t', 1, 'a', 1);
SELECT refused('42501', 'DELETE FROM t_deletes');
SET ROLE regress_mh_stranger;
SELECT refused('42501', 'TABLE t_deletes');
RESET ROLE;

-- The deletes survive registering again, and follow name, schema, columns and owner.
SELECT register('t', key => '{id}', order_column => 'at', event_time => true);
CREATE SCHEMA regress_mh_elsewhere AUTHORIZATION regress_mh_heir;
ALTER TABLE t RENAME TO feed;
ALTER TABLE feed SET SCHEMA regress_mh_elsewhere;
ALTER TABLE regress_mh_elsewhere.feed OWNER TO regress_mh_heir;
TABLE companions;
ALTER TABLE regress_mh_elsewhere.feed SET SCHEMA remembered_deletes;
ALTER TABLE feed RENAME id TO number;
ALTER TABLE feed RENAME at TO happened;
SELECT action FROM merge('feed', $$SELECT 2 AS number, 'a' AS v, jan(1) AS happened$$);
ALTER TABLE feed RENAME number TO id;
ALTER TABLE feed RENAME happened TO at;
SELECT id, valid_from, valid_to FROM feed ORDER BY 1;

-- A retyped key: followed, or refused until the table is registered again.
ALTER TABLE feed ALTER id TYPE bigint;
SELECT register('feed', key => '{id}', order_column => 'at', event_time => true);
SELECT event('feed', 3, 'a', 1);
SELECT valid_to FROM feed WHERE id = 3;

-- erase covers them, also for a key that has no version.
SELECT erase('feed', '{"id": 1}'), erase('feed', '{"id": 4}');
SELECT count(*) FROM feed_deletes;
SELECT event('feed', 4, 'a', 1);
SELECT valid_to FROM feed WHERE id = 4;

-- After prune an event from the pruned past is refused, unless a stored version of its key reaches back to it.
SELECT prune('feed', jan(6));
SELECT refused('22023', $$SELECT event('feed', 2, 'late', 3)$$);
SELECT event('feed', 4, 'late', 3), event('feed', 2, 'new', 7);
SELECT id, v, valid_from, valid_to FROM feed ORDER BY 1, 3;

-- Losing the companion is not silent.
BEGIN;
DROP TABLE feed_deletes CASCADE;
SELECT refused('55000', $$SELECT event('feed', 9, 'a', 9)$$);
ROLLBACK;

-- It goes with unregister and with DROP TABLE. A table of the user's with its name is left alone.
SELECT unregister('feed');
TABLE companions;
CREATE TABLE feed_deletes AS SELECT 'mine' AS note;
SELECT register('feed', key => '{id}', order_column => 'at', event_time => true);
SELECT event('feed', 4, '-', 9);
DROP TABLE feed;
SELECT oid FROM companions;
TABLE feed_deletes;

-- A registered partition's column can be renamed only through its parent.
CREATE TABLE whole (id int, v text, at timestamptz, since timestamptz, until timestamptz) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF whole DEFAULT;
ALTER TABLE part OWNER TO regress_mh_owner;
SELECT register('part', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', order_column => 'at', event_time => true);
ALTER TABLE whole RENAME at TO seen;
SELECT columns_of('part_deletes');

-- What runs as the owner does not take its names from the caller's search path.
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'as %, on %', current_user, current_setting('search_path');
    RETURN NEW;
END $$;
CREATE TRIGGER tell BEFORE INSERT ON part_deletes FOR EACH ROW EXECUTE FUNCTION tell();
CALL load('part', 'SELECT 1 AS id, jan(1) AS seen', delete_when => 'true');

-- A position that is NULL only in part is still a position.
CREATE TYPE place AS (file int, line int);
CREATE TABLE placed (id int PRIMARY KEY, at place);
SELECT register('placed', history => false, order_column => 'at');
CALL load('placed', 'SELECT 1 AS id, ROW(1, 1)::place AS at', delete_when => 'true');
CALL load('placed', 'SELECT 1 AS id, ROW(3, NULL)::place AS at', delete_when => 'true');
CALL load('placed', 'SELECT 1 AS id, ROW(2, 1)::place AS at');

\i :root/sql/support/teardown.psql
