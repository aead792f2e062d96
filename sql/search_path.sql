-- Look-alike operators, functions, types and tables on the caller's search_path are never used.
\set topic search_path
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (sk serial PRIMARY KEY, id int, name text, v text, at int);
CREATE TABLE fact (sk int REFERENCES t);
CREATE TABLE feed (id int, name text, v text, at timestamptz);
CREATE TABLE source AS SELECT 1 AS id, 'n' AS name, 'a' AS v, 1 AS at, jan(1) AS happened;

-- A twin that fails for each comparison and for the functions that generated SQL might call.
CREATE SCHEMA regress_mh_decoys;
DO $$
DECLARE
    twin record;
    body CONSTANT text := $body$LANGUAGE plpgsql AS 'BEGIN RAISE ''a decoy was called''; END'$body$;
BEGIN
    FOR twin IN SELECT oid, oprname, oprleft::regtype AS l, oprright::regtype AS r, oprresult::regtype AS result FROM pg_operator
        WHERE oprname IN ('=', '<>', '<', '<=', '>', '>=', '+', '-') AND ARRAY[oprleft, oprright]::regtype[]
            <@ '{int2,int4,int8,text,name,bool,oid,tid,timestamptz,timestamp,date,interval,"\"char\""}'
    LOOP
        EXECUTE format('CREATE FUNCTION regress_mh_decoys.f%s(%s, %s) RETURNS %s %s', twin.oid, twin.l, twin.r, twin.result, body);
        EXECUTE format('CREATE OPERATOR regress_mh_decoys.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = regress_mh_decoys.f%s)',
            twin.oprname, twin.l, twin.r, twin.oid);
    END LOOP;
    FOR twin IN SELECT proname, oidvectortypes(proargtypes) AS arguments FROM pg_proc
        WHERE proname IN ('now', 'count', 'max', 'min', 'unnest', 'timezone', 'to_jsonb', 'lag', 'lead', 'array_agg', 'generate_series')
            AND pronamespace = 'pg_catalog'::regnamespace AND NOT '"any"'::regtype::oid = ANY (proargtypes)
    LOOP
        EXECUTE format('CREATE FUNCTION regress_mh_decoys.%I(%s) RETURNS bool %s', twin.proname, twin.arguments, body);
    END LOOP;
END $$;
CREATE TYPE regress_mh_decoys.timestamptz AS (decoy int);
CREATE TYPE regress_mh_decoys.int8 AS (decoy int);
CREATE TYPE regress_mh_decoys.tid AS (decoy int);
CREATE TYPE regress_mh_decoys.text AS (decoy int);
CREATE TEMP TABLE t (decoy int);
CREATE TEMP TABLE registration (decoy int);
CREATE TEMP TABLE run_log (decoy int);
SET search_path = regress_mh_decoys, pg_catalog, search_path, merge_history;

SELECT register('search_path.t', key => '{id,name}', order_column => 'at', open_end => 'infinity');
CALL load('search_path.t', 'source', extra_columns => 'ignore', effective_at => jan(1));

-- The caller's own SQL does use them.
CALL load('search_path.t', 'source', extra_columns => 'ignore', scope => 'id = 1');

SELECT action FROM merge('search_path.t', $$SELECT id, name, 'b' AS v, 2 AS at FROM source$$, effective_at => jan(2));
SET merge_history.find_rows = lookup;
SELECT action FROM merge('search_path.t', $$SELECT id, name, 'c' AS v, 3 AS at FROM source$$, missing => 'keep');
SELECT v FROM search_path.t WHERE as_of(t, jan(1)) AND as_of_run(t, 1);
SELECT action FROM changes('search_path.t', 2);
SELECT * FROM verify('search_path.t');
SELECT undo('search_path.t', 3), prune('search_path.t', jan(2)), erase('search_path.t', '{"id": 1, "name": "n"}');
ALTER TABLE search_path.t RENAME name TO label;
SELECT unregister('search_path.t');

SELECT register('feed', key => '{id,name}', order_column => 'at', event_time => true);
CALL load('feed', 'SELECT id, name, jan(5) AS at FROM source', delete_when => 'true');
CALL load('feed', 'SELECT id, name, v, happened AS at FROM source');
SELECT valid_from, valid_to FROM feed;
SELECT prune('feed', jan(5)), erase('feed', '{"id": 1, "name": "n"}');
ALTER TABLE feed RENAME TO renamed;
DROP TABLE renamed;

RESET search_path;
SET client_min_messages = warning;
DROP SCHEMA regress_mh_decoys CASCADE;

\i :root/sql/support/teardown.psql
