-- DDL after register is followed, or gives an error that says how to mend it.
\set topic ddl
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (id int, v text, phone text, at int, stamp int DEFAULT 0);
SELECT register('t', key => '{id}', overwrite => '{phone}', order_column => 'at', regenerate => '{stamp}');
CALL load('t', $$SELECT 1 AS id, 'a' AS v, 1 AS at$$, effective_at => jan(1));

-- Renames of table, schema and columns, also two columns that swap names, and in replica mode.
CREATE SCHEMA regress_mh_first;
ALTER TABLE t SET SCHEMA regress_mh_first;
ALTER SCHEMA regress_mh_first RENAME TO regress_mh_second;
ALTER TABLE regress_mh_second.t RENAME TO u;
ALTER TABLE regress_mh_second.u SET SCHEMA ddl;
DROP SCHEMA regress_mh_second;
ALTER TABLE u RENAME id TO "The Key";
ALTER TABLE u RENAME phone TO mobile;
ALTER TABLE u RENAME at TO seq;
ALTER TABLE u RENAME stamp TO mark;
SET session_replication_role = replica;
ALTER TABLE u RENAME valid_from TO swapping;
ALTER TABLE u RENAME valid_to TO valid_from;
ALTER TABLE u RENAME swapping TO valid_to;
RESET session_replication_role;
BEGIN;
ALTER TABLE u RENAME is_current TO rolled_back;
ROLLBACK;
SELECT jsonb_strip_nulls(to_jsonb(t)) FROM tables t;
SELECT * FROM merge('u', $$SELECT 1 AS "The Key", 'b' AS v, 2 AS seq$$, effective_at => jan(2));
SELECT v FROM u WHERE as_of(u, jan(1));

-- A dropped overwrite or regenerate column is forgotten. A dropped key is an error, even when another takes its name.
ALTER TABLE u DROP mobile, DROP mark;
SELECT new_row FROM merge('u', 'SELECT 1 AS "The Key", 3 AS seq', absent_columns => 'keep');
SELECT overwrite, regenerate FROM tables;
ALTER TABLE u DROP "The Key", ADD "The Key" int;
SELECT refused('55000', $$CALL load('u', 'SELECT 1 AS "The Key", 3 AS seq')$$);
SELECT unregister('u');

-- Data columns come, go and change type between runs of one connection.
CALL new_history_table('t');
CALL load('t', pairs('1+1 2+2'), effective_at => jan(1));
ALTER TABLE t ADD extra int DEFAULT 5;
SELECT new_row FROM merge('t', pairs('1+1 2+3'), missing => 'keep', effective_at => jan(2));
ALTER TABLE t DROP extra, ALTER id TYPE bigint, ALTER v TYPE varchar(2);
SELECT new_row FROM merge('t', 'SELECT 5000000000 AS id, 7 AS v', missing => 'keep', effective_at => jan(3));
ALTER TABLE t ALTER id TYPE text, ALTER v TYPE numeric USING v::numeric, ALTER run_id TYPE int;
SELECT old_row, new_row FROM merge('t', 'SELECT 1 AS id, 1.5 AS v', missing => 'keep', effective_at => jan(4));

-- History columns retyped: to a type that the role allows, and to one that it does not.
ALTER TABLE t ALTER valid_from TYPE date, ALTER valid_to TYPE date;
CALL load('t', 'SELECT 1 AS id, 2 AS v', missing => 'keep', effective_at => jan(5));
SELECT v FROM t WHERE id = '1' AND as_of(t, jan(4));
BEGIN;
ALTER TABLE t ALTER valid_to TYPE text;
SELECT refused('55000', $$CALL load('t', 'SELECT 1 AS id')$$);
SELECT refused('55000', $$SELECT as_of(t, now()) FROM t$$);
ROLLBACK;
BEGIN;
ALTER TABLE t DROP closed_run_id;
SELECT refused('55000', $$SELECT undo('t', 1)$$);
ROLLBACK;

-- A dropped index; rebuilt and renamed ones.
SELECT indexrelid::regclass AS key_index FROM pg_index WHERE indrelid = 't'::regclass AND indisunique \gset
DROP INDEX :key_index;
SELECT refused('55000', $$CALL load('t', 'SELECT 1 AS id', missing => 'keep')$$);
SELECT register('t', key => '{id}');
ALTER INDEX :key_index RENAME TO renamed_index;
REINDEX TABLE CONCURRENTLY t;
CALL load('t', 'SELECT 1 AS id, 3 AS v', missing => 'keep', effective_at => jan(6));

-- Rewrites, and TRUNCATE: run ids go on.
VACUUM FULL t;
CALL load('t', 'SELECT 1 AS id, 4 AS v', missing => 'keep', effective_at => jan(7));
SELECT undo('t', 7), (SELECT count(*) FROM verify('t'));
TRUNCATE t;
CALL load('t', pairs('1+1'), effective_at => jan(8));

-- Later additions that a run cannot live with.
BEGIN;
ALTER TABLE t ADD UNIQUE (id);
SELECT refused('23505', $$CALL load('t', pairs('1+2'))$$);
ROLLBACK;
CREATE TABLE child () INHERITS (t);
SELECT refused('55000', $$CALL load('t', pairs('1+2'))$$);
DROP TABLE child;

-- A new owner.
CREATE ROLE regress_mh_heir;
ALTER TABLE t OWNER TO regress_mh_heir;
SET ROLE regress_mh_heir;
SELECT undo('t', 8);
RESET ROLE;

-- Partitions attached and detached.
CREATE TABLE parted (id int, v text) PARTITION BY LIST (id);
CREATE TABLE one PARTITION OF parted FOR VALUES IN (1);
SELECT register('parted', key => '{id}');
CALL load('parted', pairs('1a'), missing => 'keep');
CREATE TABLE two (LIKE parted INCLUDING DEFAULTS);
INSERT INTO two VALUES (2, 'b');
ALTER TABLE parted ATTACH PARTITION two FOR VALUES IN (2);
CALL load('parted', pairs('1a 2x'), missing => 'keep');
ALTER TABLE parted DETACH PARTITION one;
CALL load('parted', pairs('2x'));
SELECT refused('55000', 'SELECT as_of(one, now()) FROM one');

-- A column of a registered partition is renamed through its parent.
SELECT unregister('parted'), register('two', key => '{id}');
ALTER TABLE parted RENAME id TO number;
SELECT key FROM tables WHERE target = 'two'::regclass;

-- A registration and its log go with the table, however it is dropped; a new table of that name is a stranger.
BEGIN;
DROP TABLE t;
ROLLBACK;
SELECT target FROM tables ORDER BY target::text;
SET session_replication_role = replica;
DROP TABLE parted;
RESET session_replication_role;
DROP OWNED BY regress_mh_heir;
SELECT (SELECT count(*) FROM registration), (SELECT count(*) FROM run_log);
CREATE TABLE t (id int, v text);
SELECT refused('55000', $$CALL load('t', pairs('1a'))$$);

-- Other people's DDL is not disturbed, even with no access to the extension's schema.
BEGIN;
REVOKE ALL ON SCHEMA merge_history FROM PUBLIC;
SET LOCAL ROLE regress_mh_heir;
CREATE TABLE bystander (a int, b int);
CREATE VIEW bystander_view AS SELECT a FROM bystander;
ALTER VIEW bystander_view RENAME a TO c;
ALTER TABLE bystander RENAME a TO c;
ALTER TABLE bystander DROP b;
ALTER TABLE IF EXISTS nowhere RENAME a TO b;
DROP TABLE bystander CASCADE;
ROLLBACK;

-- What a run has cached follows domains, defaults and new identity columns.
CREATE DOMAIN word AS text;
CREATE TABLE cached (id int, v word, stamp int DEFAULT 1);
SELECT register('cached', key => '{id}', regenerate => '{stamp}');
CALL load('cached', pairs('1a'), missing => 'keep');
ALTER DOMAIN word ADD CHECK (VALUE <> 'b');
SELECT refused_quietly('23514', $$CALL load('cached', pairs('1b'), missing => 'keep')$$);
ALTER TABLE cached ALTER stamp DROP DEFAULT;
SELECT refused('55000', $$CALL load('cached', pairs('1c'), missing => 'keep')$$);
ALTER TABLE cached ALTER stamp SET DEFAULT 2, ADD sk int GENERATED ALWAYS AS IDENTITY;
CLUSTER cached USING cached_versions;
SELECT old_row, new_row FROM merge('cached', pairs('1c'), missing => 'keep');

\i :root/sql/support/teardown.psql
