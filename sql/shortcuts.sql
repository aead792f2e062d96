-- Shortcuts are taken only where they are known to equal SQL.
\set topic shortcuts
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION amcheck;
CREATE TABLE s AS SELECT g AS id, g::text AS v FROM generate_series(1, 5000) g;
CREATE VIEW changed AS SELECT id, CASE WHEN id % 2 = 0 THEN '1' ELSE v END AS v FROM s;
ANALYZE s;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 400;
SET parallel_leader_participation = off;
SET merge_history.explain = on;
\set VERBOSITY terse

-- With the gate open, and shut. A trigger for TRUNCATE does not shut it.
CALL new_history_table('open');
CALL new_history_table('shut');
CREATE TRIGGER idle AFTER TRUNCATE ON open EXECUTE FUNCTION suppress_redundant_updates_trigger();
CALL load('open', 's', effective_at => jan(1));
ANALYZE open;
CALL load('open', 'changed', effective_at => jan(2));
SET merge_history.shortcuts = off;
CALL load('shut', 's', effective_at => jan(1));
ANALYZE shut;
CALL load('shut', 'changed', effective_at => jan(2));
RESET merge_history.shortcuts;
RESET merge_history.explain;
SELECT same_rows('TABLE open', 'TABLE shut');

-- These start a subtransaction, which in parallel mode fails or ends the workers, whatever their label.
CREATE FUNCTION try_int(x text) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$BEGIN RETURN x::int; EXCEPTION WHEN others THEN RETURN NULL; END$$;
CREATE FUNCTION int_order(a int, b int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$BEGIN RETURN btint4cmp(a, b); EXCEPTION WHEN others THEN RETURN 0; END$$;
CREATE OPERATOR CLASS careful_ops FOR TYPE int USING btree AS OPERATOR 1 <, OPERATOR 3 =, FUNCTION 1 int_order(int, int);
CREATE DOMAIN digits AS text CHECK (try_int(VALUE) IS NOT NULL OR VALUE IS NULL);
CREATE TYPE pair AS (a digits, b int);
CREATE TYPE mood AS ENUM ('1');
CREATE FUNCTION mood_json(mood) RETURNS json LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN to_json(shortcuts.try_int($1::text));
CREATE CAST (mood AS json) WITH FUNCTION mood_json;
CREATE SEQUENCE labels;
CREATE FUNCTION label(n bigint DEFAULT nextval('labels')) RETURNS bigint LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'int8abs';

-- A first run and a second, on a table (id, v) that has this done to it. Gives the rows returned, and the sound indexes.
CREATE FUNCTION tried(change text, more text DEFAULT '') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    counts text;
BEGIN
    CALL new_history_table('t');
    -- Or else CREATE INDEX itself would fail.
    SET LOCAL max_parallel_maintenance_workers = 0;
    EXECUTE change;
    RESET max_parallel_maintenance_workers;
    counts := (SELECT count(new_row) FROM merge('t', format('SELECT * %s FROM s', more)));
    ANALYZE t;
    counts := concat_ws(' ', counts, (SELECT count(new_row) FROM merge('t', format('SELECT * %s FROM changed', more))),
        same_rows('TABLE changed', 'SELECT id, v FROM t WHERE is_current'), sound_indexes('t'));
    DROP TABLE t;
    RETURN counts;
END $$;
SELECT tried('CREATE INDEX ON t (try_int(v))');
SELECT tried($$CREATE INDEX ON t (v) WHERE id > try_int('5')$$);
SELECT tried('CREATE INDEX ON t (id careful_ops)');
SELECT tried('ALTER TABLE t ADD CHECK (try_int(v) > 0)');
SELECT tried($$CREATE STATISTICS t_sums ON (id + try_int('5')), v FROM t$$);
SELECT tried($$ALTER TABLE t ADD n int DEFAULT try_int(random()::text)$$);
SELECT tried($$ALTER TABLE t ADD n bigint DEFAULT label()$$);
SELECT tried($$ALTER TABLE t ADD d digits DEFAULT '1'$$);
SELECT tried('ALTER TABLE t ADD d digits[]', $$, '{' || v || '}' AS d$$);
SELECT tried('ALTER TABLE t ADD p pair', $$, '(' || v || ',1)' AS p$$);
SELECT tried('ALTER TABLE t ADD p pair', ', ROW(v, 1) AS p');
SELECT tried('ALTER TABLE t ADD m mood', $$, '1' AS m$$);
SELECT refused_quietly('23514', $$SELECT tried('ALTER TABLE t ADD CHECK (try_int(v) < 5000)')$$);

-- A check that reads the table sees the rows before its own, and a stable one those of the steps before.
CREATE TABLE codes (id int PRIMARY KEY, v text);
SELECT register('codes', history => false);
CREATE FUNCTION is_free(code text) RETURNS boolean LANGUAGE plpgsql
AS $$BEGIN RETURN NOT EXISTS (SELECT FROM codes WHERE v = code); END$$;
ALTER TABLE codes ADD CHECK (is_free(v));
SELECT refused_quietly('23514', $$CALL load('codes', pairs('1x 2x'))$$);
ALTER FUNCTION is_free STABLE;
CALL load('codes', pairs('1x'));
SELECT refused_quietly('23514', $$CALL load('codes', pairs('1y 2y'))$$);

-- Indexes that an update leaves alone are told so, and stay as small as by SQL.
CREATE TABLE direct (id int PRIMARY KEY, code text, n int) WITH (autovacuum_enabled = off);
CREATE INDEX ON direct (code);
CREATE INDEX ON direct (n);
CREATE TABLE by_sql (LIKE direct INCLUDING ALL) WITH (autovacuum_enabled = off);
SELECT register('direct', history => false), register('by_sql', history => false);
DO $$
DECLARE
    source CONSTANT text := 'SELECT g AS id, lpad(g::text, 8) AS code, %s AS n FROM generate_series(1, 1000) g';
    summary jsonb;
BEGIN
    FOR n IN 1..60 LOOP
        CALL load('direct', format(source, n), summary => summary);
        SET LOCAL merge_history.direct_writes = off;
        CALL load('by_sql', format(source, n), summary => summary);
        COMMIT;
    END LOOP;
END $$;
SELECT pg_relation_size('direct_code_idx') <= 1.25 * pg_relation_size('by_sql_code_idx');

-- A rule counts only where it fires.
CREATE TABLE ruled (id int PRIMARY KEY, v text);
SELECT register('ruled', history => false);
CREATE RULE nothing AS ON INSERT TO ruled DO INSTEAD NOTHING;
SET session_replication_role = replica;
CALL load('ruled', pairs('1a'));
ALTER TABLE ruled ENABLE REPLICA RULE nothing;
SELECT refused_quietly('09000', $$CALL load('ruled', pairs('2a'))$$);
RESET session_replication_role;
CALL load('ruled', pairs('3a'));
SELECT rows_of('ruled');

DROP EXTENSION amcheck;
\i :root/sql/support/teardown.psql
