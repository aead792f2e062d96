\echo Use "CREATE EXTENSION merge_history" to load this file. \quit

GRANT USAGE ON SCHEMA merge_history TO PUBLIC;

-- References are stored as numbers, so they follow renames, and are written as names, so they survive a dump. Unlike
-- regclass they accept a name that is gone: one table left out of a dump must not fail the restore of all the others.

CREATE TYPE table_ref;
CREATE FUNCTION table_ref_in(cstring) RETURNS table_ref
    AS 'MODULE_PATHNAME', 'merge_history_table_ref_in' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION table_ref_out(table_ref) RETURNS cstring
    AS 'MODULE_PATHNAME', 'merge_history_table_ref_out' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE TYPE table_ref (INPUT = table_ref_in, OUTPUT = table_ref_out, LIKE = oid);
CREATE CAST (table_ref AS oid) WITHOUT FUNCTION AS IMPLICIT;

CREATE TYPE column_ref;
CREATE FUNCTION column_ref_in(cstring) RETURNS column_ref
    AS 'MODULE_PATHNAME', 'merge_history_column_ref_in' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION column_ref_out(column_ref) RETURNS cstring
    AS 'MODULE_PATHNAME', 'merge_history_column_ref_out' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE TYPE column_ref (INPUT = column_ref_in, OUTPUT = column_ref_out, LIKE = bigint);

CREATE FUNCTION column_name(column_ref) RETURNS text
    AS 'MODULE_PATHNAME', 'merge_history_column_name' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION column_names(refs column_ref[]) RETURNS text[] LANGUAGE sql STABLE STRICT PARALLEL SAFE
    RETURN ARRAY(SELECT column_name(ref) FROM unnest(refs) WITH ORDINALITY AS u (ref, place) ORDER BY place);

-- The library reads and writes these two tables by column position (src/catalog).

CREATE TABLE registration (
    id uuid PRIMARY KEY,
    target table_ref NOT NULL,
    key column_ref[] NOT NULL,
    history boolean NOT NULL,
    current_column column_ref,
    run_column column_ref,
    closed_run_column column_ref,
    valid_from_column column_ref,
    valid_to_column column_ref,
    version_column column_ref,
    open_end text,
    open_end_iso text,
    end_offset interval NOT NULL,
    first_valid_from timestamptz,
    time_zone text NOT NULL,
    overwrite column_ref[],
    regenerate column_ref[],
    order_column column_ref,
    tiebreak_column column_ref,
    event_time boolean NOT NULL,
    companion table_ref,
    found_run bigint NOT NULL,
    found_end timestamp NOT NULL,
    sealed_run bigint NOT NULL,
    pruned_end timestamp NOT NULL
);
CREATE INDEX registration_target ON registration (target oid_ops);

CREATE TABLE run_log (
    registration uuid NOT NULL,
    run_id bigint NOT NULL,
    effective_at timestamptz NOT NULL,
    started_at timestamptz NOT NULL,
    duration interval NOT NULL,
    run_by name NOT NULL,
    undone boolean NOT NULL,
    inserted bigint NOT NULL,
    updated bigint NOT NULL,
    overwritten bigint NOT NULL,
    expired bigint NOT NULL,
    deleted bigint NOT NULL,
    unchanged bigint NOT NULL,
    stale bigint NOT NULL,
    absent_columns column_ref[],
    PRIMARY KEY (registration, run_id)
);

SELECT pg_extension_config_dump('registration', 'WHERE target::oid IN (SELECT oid FROM pg_class)');
SELECT pg_extension_config_dump('run_log', 'WHERE registration IN (SELECT r.id FROM merge_history.registration r '
                                           'JOIN pg_class c ON c.oid = r.target::oid)');

CREATE VIEW tables AS
SELECT r.target::oid::regclass AS target,
       column_names(r.key) AS key,
       r.history,
       column_name(r.current_column) AS current_column,
       column_name(r.run_column) AS run_column,
       column_name(r.closed_run_column) AS closed_run_column,
       column_name(r.valid_from_column) AS valid_from_column,
       column_name(r.valid_to_column) AS valid_to_column,
       column_name(r.version_column) AS version_column,
       r.open_end,
       r.end_offset,
       r.first_valid_from,
       r.time_zone,
       array_remove(column_names(r.overwrite), NULL) AS overwrite,
       array_remove(column_names(r.regenerate), NULL) AS regenerate,
       column_name(r.order_column) AS order_column,
       column_name(r.tiebreak_column) AS tiebreak_column,
       r.event_time
FROM registration r
WHERE EXISTS (SELECT FROM pg_class c WHERE c.oid = r.target::oid);

CREATE VIEW runs AS
SELECT r.target::oid::regclass AS target, l.run_id, l.effective_at, l.started_at, l.duration, l.run_by, l.undone,
       l.inserted, l.updated, l.overwritten, l.expired, l.deleted, l.unchanged, l.stale
FROM run_log l
JOIN registration r ON r.id = l.registration
WHERE EXISTS (SELECT FROM pg_class c WHERE c.oid = r.target::oid);

-- pg_dump reads the tables with the rights of whoever runs it.
GRANT SELECT ON registration, run_log, tables, runs TO PUBLIC;

CREATE FUNCTION register(
    target regclass,
    key text[] DEFAULT NULL,
    history boolean DEFAULT true,
    current_column text DEFAULT NULL,
    run_column text DEFAULT NULL,
    closed_run_column text DEFAULT NULL,
    valid_from_column text DEFAULT NULL,
    valid_to_column text DEFAULT NULL,
    version_column text DEFAULT NULL,
    open_end text DEFAULT NULL,
    end_offset interval DEFAULT '0',
    first_valid_from timestamptz DEFAULT NULL,
    time_zone text DEFAULT NULL,
    overwrite text[] DEFAULT NULL,
    regenerate text[] DEFAULT NULL,
    order_column text DEFAULT NULL,
    tiebreak_column text DEFAULT NULL,
    event_time boolean DEFAULT false
) RETURNS void AS 'MODULE_PATHNAME', 'merge_history_register' LANGUAGE C;

CREATE FUNCTION unregister(target regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'merge_history_unregister' LANGUAGE C;

CREATE FUNCTION merge(
    target regclass,
    source text,
    missing text DEFAULT NULL,
    scope text DEFAULT NULL,
    max_missing float8 DEFAULT NULL,
    duplicates text DEFAULT 'error',
    delete_when text DEFAULT NULL,
    skip_nulls boolean DEFAULT false,
    extra_columns text DEFAULT 'error',
    effective_at timestamptz DEFAULT NULL,
    run_id bigint DEFAULT NULL,
    params text[] DEFAULT NULL,
    dry_run boolean DEFAULT false
) RETURNS TABLE (run_id bigint, action text, key jsonb, changed text[], old_row jsonb, new_row jsonb)
    AS 'MODULE_PATHNAME', 'merge_history_merge' LANGUAGE C;

CREATE PROCEDURE load(
    target regclass,
    source text,
    missing text DEFAULT NULL,
    scope text DEFAULT NULL,
    max_missing float8 DEFAULT NULL,
    duplicates text DEFAULT 'error',
    delete_when text DEFAULT NULL,
    skip_nulls boolean DEFAULT false,
    extra_columns text DEFAULT 'error',
    effective_at timestamptz DEFAULT NULL,
    run_id bigint DEFAULT NULL,
    params text[] DEFAULT NULL,
    dry_run boolean DEFAULT false,
    INOUT summary jsonb DEFAULT NULL
) AS 'MODULE_PATHNAME', 'merge_history_load' LANGUAGE C;

CREATE FUNCTION local_time(at timestamptz, zone text) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'merge_history_local_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION as_of_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'merge_history_as_of_support' LANGUAGE C STRICT;

CREATE FUNCTION as_of(version anyelement, at timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'merge_history_as_of' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT as_of_support;

CREATE FUNCTION as_of_run(version anyelement, run_id bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'merge_history_as_of' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT as_of_support;

CREATE FUNCTION changes(target regclass, from_run bigint, to_run bigint DEFAULT NULL)
    RETURNS TABLE (run_id bigint, action text, key jsonb, changed text[], old_row jsonb, new_row jsonb)
    AS 'MODULE_PATHNAME', 'merge_history_changes' LANGUAGE C;

CREATE FUNCTION undo(target regclass, run_id bigint, keep_overwritten boolean DEFAULT false) RETURNS bigint
    AS 'MODULE_PATHNAME', 'merge_history_undo' LANGUAGE C;

CREATE FUNCTION erase(target regclass, key jsonb) RETURNS bigint
    AS 'MODULE_PATHNAME', 'merge_history_erase' LANGUAGE C;

CREATE FUNCTION prune(target regclass, before timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'merge_history_prune' LANGUAGE C;

CREATE FUNCTION verify(target regclass) RETURNS TABLE (problem text, key jsonb, detail text)
    AS 'MODULE_PATHNAME', 'merge_history_verify' LANGUAGE C;

CREATE FUNCTION follow_ddl() RETURNS event_trigger AS 'MODULE_PATHNAME', 'merge_history_follow_ddl' LANGUAGE C;

CREATE EVENT TRIGGER merge_history_drop ON sql_drop EXECUTE FUNCTION follow_ddl();
CREATE EVENT TRIGGER merge_history_alter ON ddl_command_end WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION follow_ddl();
ALTER EVENT TRIGGER merge_history_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER merge_history_alter ENABLE ALWAYS;

COMMENT ON FUNCTION register IS 'say once what a table is: its key, and where it keeps its history';
COMMENT ON FUNCTION unregister IS 'forget a table and its runs; its rows stay';
COMMENT ON FUNCTION merge IS 'merge a source into a registered table, and return a row for each change';
COMMENT ON PROCEDURE load IS 'merge a source into a registered table, and return the counts';
COMMENT ON FUNCTION as_of IS 'whether this row of a registered table was valid at that time';
COMMENT ON FUNCTION as_of_run IS 'whether this row of a registered table was current just after that run';
COMMENT ON FUNCTION changes IS 'the changes of past runs, rebuilt from the table';
COMMENT ON FUNCTION undo IS 'take back a run and all later ones, and return how many';
COMMENT ON FUNCTION erase IS 'delete every version of a key, and return how many';
COMMENT ON FUNCTION prune IS 'delete the versions that ended at or before a time, and return how many';
COMMENT ON FUNCTION verify IS 'list what is wrong with the history of a table; no rows if it is sound';
COMMENT ON VIEW tables IS 'the registered tables and their settings';
COMMENT ON VIEW runs IS 'the runs of the registered tables and their counts';

COMMENT ON TABLE registration IS 'internal: read the view merge_history.tables';
COMMENT ON COLUMN registration.open_end_iso IS 'open_end, free of DateStyle and TimeZone';
COMMENT ON COLUMN registration.found_run IS 'the greatest run id that register found in the table';
COMMENT ON COLUMN registration.found_end IS 'the latest end that register found (UTC for timestamptz periods)';
COMMENT ON COLUMN registration.sealed_run IS
    'the latest run that cannot be traced in the table, after prune or a change of layout';
COMMENT ON COLUMN registration.pruned_end IS 'the latest time that was pruned (UTC for timestamptz periods)';
COMMENT ON TABLE run_log IS 'internal: read the view merge_history.runs';
COMMENT ON COLUMN run_log.absent_columns IS 'the columns that the source lacked, which changes() does not compare';
COMMENT ON TYPE table_ref IS 'internal: a table, stored by number and dumped by name';
COMMENT ON CAST (table_ref AS oid) IS 'internal: the number of a table';
COMMENT ON TYPE column_ref IS 'internal: a column, stored by number and dumped by name';
COMMENT ON FUNCTION table_ref_in IS 'internal: input of table_ref';
COMMENT ON FUNCTION table_ref_out IS 'internal: output of table_ref';
COMMENT ON FUNCTION column_ref_in IS 'internal: input of column_ref';
COMMENT ON FUNCTION column_ref_out IS 'internal: output of column_ref';
COMMENT ON FUNCTION column_name IS 'internal: the present name of a column';
COMMENT ON FUNCTION column_names IS 'internal: the present names of columns';
COMMENT ON FUNCTION local_time IS 'internal: AT TIME ZONE, but standing still while the clocks repeat an hour';
COMMENT ON FUNCTION as_of_support IS 'internal: turns as_of and as_of_run into plain comparisons';
COMMENT ON FUNCTION follow_ddl IS 'internal: keeps registrations in step with DROP and ALTER TABLE';
COMMENT ON EVENT TRIGGER merge_history_drop IS 'forgets the registered tables that are dropped';
COMMENT ON EVENT TRIGGER merge_history_alter IS 'keeps the companion of an event-time table beside it';
