-- Constraints, indexes and publications hold, whichever way the rows are written.
\set topic constraints
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION amcheck;
CREATE EXTENSION btree_gist;
CREATE TABLE t (id int, v text NOT NULL CHECK (v <> 'bad'), must int NOT NULL DEFAULT 0, since timestamptz, until timestamptz,
    CONSTRAINT not_on_the_13th CHECK (until <> jan(13)));
CREATE UNIQUE INDEX one_current_value ON t (lower(v)) WHERE until IS NULL;
CREATE INDEX ON t (until) WHERE until IS NOT NULL;
CREATE INDEX ON t USING gin (to_tsvector('simple', v));
SELECT register('t', key => '{id}', valid_from_column => 'since', valid_to_column => 'until');
CALL load('t', pairs('1a 2b'), effective_at => jan(1));

CREATE FUNCTION violations() RETURNS SETOF text LANGUAGE sql AS $$
    SELECT refused(state, format('CALL load(''t'', pairs(%L), effective_at => jan(%s))', list, day))
    FROM (VALUES ('23502', '1a 2b 3', 2), ('23514', '1a 2bad', 2), ('23514', '1a', 13), ('23505', '1a 2b 3A', 2)) v(state, list, day)
$$;
SELECT violations();
CREATE TABLE direct AS SELECT violations();
SET merge_history.direct_writes = off;
SELECT same_rows('TABLE direct', 'SELECT violations()');
RESET merge_history.direct_writes;

-- Two keys swap a value that is unique among current rows, and every index follows.
CALL load('t', pairs('1b 2a'), effective_at => jan(2));
SELECT count(bt_index_parent_check(indexrelid, heapallindexed => true)) FROM pg_index JOIN pg_class ON oid = indexrelid
WHERE indrelid = 't'::regclass AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree');
SET enable_seqscan = off;
SELECT id FROM t WHERE to_tsvector('simple', v) @@ 'a' ORDER BY 1;
RESET enable_seqscan;

-- An exclusion constraint on the periods, and a deferred unique constraint.
CALL new_history_table('exclusive');
ALTER TABLE exclusive ADD EXCLUDE USING gist (id WITH =, tstzrange(valid_from, valid_to) WITH &&);
SELECT register('exclusive', key => '{id}');
CALL load('exclusive', pairs('1a'));
CALL load('exclusive', pairs('1b'));
SELECT undo('exclusive', 2);
CREATE TABLE deferred (id int PRIMARY KEY, v text UNIQUE DEFERRABLE INITIALLY DEFERRED);
SELECT register('deferred', history => false);
CALL load('deferred', pairs('1a 2b'));
CALL load('deferred', pairs('1b 2a'));
BEGIN;
CALL load('deferred', pairs('3a'));
SELECT refused('23505', 'SET CONSTRAINTS ALL IMMEDIATE');
ROLLBACK;

-- Foreign keys, from the target and to it.
CREATE TABLE referencing (id int REFERENCES deferred, v text);
SELECT register('referencing', key => '{id}');
SELECT refused('23503', $$CALL load('referencing', pairs('1a 9z'))$$);
CALL load('referencing', pairs('1a'));
SELECT refused('23503', $$CALL load('deferred', pairs('2a'), missing => 'delete')$$);

-- A self-referencing key holds for the run as a whole, however many rows lie between child and parent.
CREATE TABLE tree (id int PRIMARY KEY, parent int REFERENCES tree);
CREATE INDEX ON tree (parent);
SELECT register('tree', history => false);
CALL load('tree', 'SELECT g AS id, 12001 - g AS parent FROM generate_series(1, 12000) g');
CALL load('tree', 'SELECT 1 AS id, 1 AS parent', missing => 'delete', max_missing => 1);
-- An old row takes a new row as its parent, and its old parent goes in the same run.
CALL load('tree', 'SELECT * FROM (VALUES (1, 2), (2, NULL)) v(id, parent)');
CALL load('tree', 'SELECT * FROM (VALUES (1, 3), (3, NULL)) v(id, parent)', missing => 'delete');
SELECT rows_of('tree');

-- A published table needs a replica identity for its updates; register says so.
CALL new_history_table('published');
SET client_min_messages = error;
CREATE PUBLICATION regress_mh_publication FOR TABLE published;
RESET client_min_messages;
SELECT register('published', key => '{id}');
CALL load('published', pairs('1a'));
SELECT refused('55000', $$CALL load('published', pairs('1b'))$$);
ALTER TABLE published REPLICA IDENTITY FULL;
CALL load('published', pairs('1b'));
DROP PUBLICATION regress_mh_publication;

-- Unlogged tables are ordinary tables.
CREATE UNLOGGED TABLE unlogged (id int, v text);
SELECT register('unlogged', key => '{id}');
CALL load('unlogged', pairs('1a'));

-- A batch is written in pieces only where that cannot matter: values unique among current rows still swap from afar,
-- and a duplicate key at the very end still leaves nothing behind and burns no id.
CREATE TABLE seats (id int, seat int);
SELECT register('seats', key => '{id}');
CREATE UNIQUE INDEX ON seats (seat) WHERE is_current;
CREATE TABLE numbered (sk serial, id int);
SELECT register('numbered', key => '{id}');
\set late_twin 'SELECT least(g, 5000) AS id FROM generate_series(1, 5001) g'
SELECT refused_quietly('21000', format('CALL load(%L, %L)', target, :'late_twin')) FROM unnest('{seats,numbered}'::text[]) target;
SELECT count(*), nextval('numbered_sk_seq') FROM seats;
CALL load('seats', 'SELECT g AS id, g AS seat FROM generate_series(1, 5000) g');
SET merge_history.find_rows = lookup;
CALL load('seats', 'SELECT g AS id, 201 - g AS seat FROM generate_series(1, 200) g', missing => 'keep');

-- Written in pieces, a mixed batch reports and stores what it does when written by SQL.
CREATE FUNCTION mixed_batch(direct boolean) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('merge_history.direct_writes', direct::text, true);
    CREATE TABLE mixed AS SELECT g AS id, 0 AS v, 0 AS phone, g AS kept FROM generate_series(1, 150) g;
    PERFORM register('mixed', key => '{id}', overwrite => '{phone}', first_valid_from => jan(1));
    RETURN QUERY SELECT m::text FROM merge('mixed', 'SELECT g AS id, g % 2 AS v, g % 3 AS phone FROM generate_series(1, 200) g',
        missing => 'keep', delete_when => 'id % 5 = 0', effective_at => jan(2)) m;
    RETURN QUERY SELECT rows_of('mixed');
    DROP TABLE mixed;
END $$;
SELECT same_rows('SELECT mixed_batch(true)', 'SELECT mixed_batch(false)'), count(*) FROM mixed_batch(true);

\i :root/sql/support/teardown.psql
