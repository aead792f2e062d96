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

-- The library reads and writes these tables (src/catalog). A release adds columns at the end, and they allow NULL,
-- so that the dump of an older one restores.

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
    pruned_end timestamp NOT NULL,
    untracked column_ref[],
    overwrite_all column_ref[],
    dated_by column_ref,
    tombstone_column column_ref,
    inferred_column column_ref,
    period_column column_ref,
    replaced_companion table_ref,
    events_companion table_ref,
    added_columns column_ref[],
    rewritten_run bigint,
    untraced_run bigint,
    inbox table_ref
) USING heap;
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
    label text,
    login name,
    effective_until timestamptz,
    undone_at timestamptz,
    undone_by name,
    latest_at timestamptz,
    source_columns column_ref[],
    whole_snapshot boolean,
    rewrote boolean,
    overwrote boolean,
    settled bytea,
    PRIMARY KEY (registration, run_id)
) USING heap;

CREATE TABLE repair_log (
    registration uuid NOT NULL,
    number bigint NOT NULL,
    action text NOT NULL,
    at timestamptz NOT NULL,
    run_by name NOT NULL,
    login name NOT NULL,
    versions bigint NOT NULL,
    PRIMARY KEY (registration, number)
) USING heap;

SELECT pg_extension_config_dump('registration', 'WHERE target::oid IN (SELECT oid FROM pg_class)');
SELECT pg_extension_config_dump('run_log', 'WHERE registration IN (SELECT r.id FROM merge_history.registration r '
                                           'JOIN pg_class c ON c.oid = r.target::oid)');
SELECT pg_extension_config_dump('repair_log', 'WHERE registration IN (SELECT r.id FROM merge_history.registration r '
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
       r.event_time,
       array_remove(column_names(r.untracked), NULL) AS untracked,
       array_remove(column_names(r.overwrite_all), NULL) AS overwrite_all,
       column_name(r.dated_by) AS dated_by,
       column_name(r.tombstone_column) AS tombstone_column,
       column_name(r.inferred_column) AS inferred_column,
       column_name(r.period_column) AS period_column
FROM registration r
WHERE EXISTS (SELECT FROM pg_class c WHERE c.oid = r.target::oid);

CREATE VIEW runs AS
SELECT r.target::oid::regclass AS target, l.run_id, l.effective_at, l.started_at, l.duration, l.run_by, l.undone,
       l.inserted, l.updated, l.overwritten, l.expired, l.deleted, l.unchanged, l.stale,
       l.label, l.login, l.effective_until, l.undone_at, l.undone_by
FROM run_log l
JOIN registration r ON r.id = l.registration
WHERE EXISTS (SELECT FROM pg_class c WHERE c.oid = r.target::oid);

CREATE VIEW repairs AS
SELECT r.target::oid::regclass AS target, l.action, l.at, l.run_by, l.login, l.versions
FROM repair_log l
JOIN registration r ON r.id = l.registration
WHERE EXISTS (SELECT FROM pg_class c WHERE c.oid = r.target::oid);

-- pg_dump reads the tables with the rights of whoever runs it.
GRANT SELECT ON registration, run_log, repair_log, tables, runs, repairs TO PUBLIC;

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
    event_time boolean DEFAULT false,
    replace boolean DEFAULT false,
    untracked text[] DEFAULT NULL,
    overwrite_all text[] DEFAULT NULL,
    dated_by text DEFAULT NULL,
    tombstone_column text DEFAULT NULL,
    inferred_column text DEFAULT NULL,
    period_column text DEFAULT NULL
) RETURNS void AS 'MODULE_PATHNAME', 'merge_history_register' LANGUAGE C;

CREATE FUNCTION unregister(target regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'merge_history_unregister' LANGUAGE C;

CREATE FUNCTION merge(
    target regclass,
    source text DEFAULT NULL,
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
    rows jsonb DEFAULT NULL,
    keys text DEFAULT 'all',
    skip_value text DEFAULT NULL,
    absent_columns text DEFAULT NULL,
    label text DEFAULT NULL,
    snapshot_column text DEFAULT NULL,
    restate boolean DEFAULT false,
    effective_until timestamptz DEFAULT NULL
) RETURNS TABLE (run_id bigint, action text, key jsonb, changed text[], old_row jsonb, new_row jsonb)
    AS 'MODULE_PATHNAME', 'merge_history_merge' LANGUAGE C;

CREATE PROCEDURE load(
    target regclass,
    source text DEFAULT NULL,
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
    INOUT summary jsonb DEFAULT NULL,
    rows jsonb DEFAULT NULL,
    keys text DEFAULT 'all',
    skip_value text DEFAULT NULL,
    absent_columns text DEFAULT NULL,
    label text DEFAULT NULL,
    snapshot_column text DEFAULT NULL,
    restate boolean DEFAULT false,
    effective_until timestamptz DEFAULT NULL
) AS 'MODULE_PATHNAME', 'merge_history_load' LANGUAGE C;

CREATE FUNCTION local_time(at timestamptz, zone text) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'merge_history_local_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION traceable_run(run_id bigint, target oid) RETURNS bigint
    AS 'MODULE_PATHNAME', 'merge_history_traceable_run' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION as_of_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'merge_history_as_of_support' LANGUAGE C STRICT;

CREATE FUNCTION as_of(version anyelement, at timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'merge_history_as_of' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT as_of_support;
CREATE FUNCTION as_of(version anyelement, at timestamp) RETURNS boolean
    AS 'MODULE_PATHNAME', 'merge_history_as_of' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT as_of_support;
CREATE FUNCTION as_of(version anyelement, at date) RETURNS boolean
    AS 'MODULE_PATHNAME', 'merge_history_as_of' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT as_of_support;

CREATE FUNCTION as_of_run(version anyelement, run_id bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'merge_history_as_of' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT as_of_support;

CREATE FUNCTION changes(target regclass, from_run bigint, to_run bigint DEFAULT NULL)
    RETURNS TABLE (run_id bigint, action text, key jsonb, changed text[], old_row jsonb, new_row jsonb)
    AS 'MODULE_PATHNAME', 'merge_history_changes' LANGUAGE C;

CREATE FUNCTION changes_between(target regclass, from_time timestamptz, to_time timestamptz)
    RETURNS TABLE (action text, key jsonb, changed text[], old_row jsonb, new_row jsonb)
    AS 'MODULE_PATHNAME', 'merge_history_changes_between' LANGUAGE C;

CREATE FUNCTION period(version anyelement) RETURNS tstzrange
    AS 'MODULE_PATHNAME', 'merge_history_period' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION known_at(version anyelement, at timestamptz, key jsonb DEFAULT NULL) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'merge_history_known_at' LANGUAGE C STABLE;

CREATE FUNCTION known_at_run(version anyelement, run_id bigint, key jsonb DEFAULT NULL) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'merge_history_known_at_run' LANGUAGE C STABLE;

CREATE FUNCTION undo(target regclass, run_id bigint, keep_overwritten boolean DEFAULT false) RETURNS bigint
    AS 'MODULE_PATHNAME', 'merge_history_undo' LANGUAGE C;

CREATE FUNCTION erase(target regclass, key jsonb) RETURNS bigint
    AS 'MODULE_PATHNAME', 'merge_history_erase' LANGUAGE C;

CREATE FUNCTION prune(target regclass, before timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'merge_history_prune' LANGUAGE C;

CREATE FUNCTION verify(target regclass) RETURNS TABLE (problem text, key jsonb, detail text)
    AS 'MODULE_PATHNAME', 'merge_history_verify' LANGUAGE C;

-- Its text can vary with the settings, but not what that means. Citus mangles CASE in a statement with a stable function.
CREATE FUNCTION as_text(value anyelement) RETURNS text
    AS 'MODULE_PATHNAME', 'merge_history_as_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION on_shard(inbox oid, shards text[], request text[]) RETURNS SETOF text[]
    AS 'MODULE_PATHNAME', 'merge_history_on_shard' LANGUAGE C STRICT;

CREATE FUNCTION follow_ddl() RETURNS event_trigger AS 'MODULE_PATHNAME', 'merge_history_follow_ddl' LANGUAGE C;
CREATE FUNCTION follow_truncate() RETURNS trigger AS 'MODULE_PATHNAME', 'merge_history_follow_truncate' LANGUAGE C;

CREATE EVENT TRIGGER merge_history_drop ON sql_drop EXECUTE FUNCTION follow_ddl();
CREATE EVENT TRIGGER merge_history_alter ON ddl_command_end WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION follow_ddl();
ALTER EVENT TRIGGER merge_history_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER merge_history_alter ENABLE ALWAYS;

COMMENT ON FUNCTION register IS 'say once what a table is: its key, and where it keeps its history';
COMMENT ON FUNCTION unregister IS 'forget a table and its runs; its rows stay';
COMMENT ON FUNCTION merge IS 'merge a source into a registered table, and return a row for each change';
COMMENT ON PROCEDURE load IS 'merge a source into a registered table, and return the counts';
COMMENT ON FUNCTION as_of(anyelement, timestamptz) IS 'whether this row of a registered table was valid at that time';
COMMENT ON FUNCTION as_of(anyelement, timestamp) IS 'whether this row of a registered table was valid at that local time';
COMMENT ON FUNCTION as_of(anyelement, date) IS 'whether this row of a registered table was valid when that day began';
COMMENT ON FUNCTION as_of_run IS 'whether this row of a registered table was current just after that run';
COMMENT ON FUNCTION changes IS 'the changes of past runs, rebuilt from the table';
COMMENT ON FUNCTION changes_between IS 'the net difference between two moments, a row for each key';
COMMENT ON FUNCTION period IS 'when this row of a registered table was valid';
COMMENT ON FUNCTION known_at IS 'a table as it stood after the runs that had started by that time';
COMMENT ON FUNCTION known_at_run IS 'a table as it stood just after that run';
COMMENT ON FUNCTION undo IS 'take back a run and all later ones, and return how many';
COMMENT ON FUNCTION erase IS 'delete every version of a key, and return how many';
COMMENT ON FUNCTION prune IS 'delete the versions that ended at or before a time, and return how many';
COMMENT ON FUNCTION verify IS 'list what is wrong with the history of a table; no rows if it is sound';
COMMENT ON VIEW tables IS 'the registered tables and their settings';
COMMENT ON VIEW runs IS 'the runs of the registered tables and their counts';
COMMENT ON VIEW repairs IS 'the calls of undo, erase and prune';

COMMENT ON TABLE registration IS 'internal: read the view merge_history.tables';
COMMENT ON COLUMN registration.open_end_iso IS 'open_end, free of DateStyle and TimeZone';
COMMENT ON COLUMN registration.found_run IS 'the greatest run id that register found in the table';
COMMENT ON COLUMN registration.found_end IS 'the latest end that register found (UTC for timestamptz periods)';
COMMENT ON COLUMN registration.sealed_run IS
    'the latest run that cannot be traced in the table, after prune or a change of layout';
COMMENT ON COLUMN registration.pruned_end IS 'the latest time that was pruned (UTC for timestamptz periods)';
COMMENT ON COLUMN registration.companion IS 'the companion that holds remembered deletes';
COMMENT ON COLUMN registration.added_columns IS 'the columns that runs have added, which rows that are not newer fill in';
COMMENT ON COLUMN registration.rewritten_run IS 'the first run that rewrote versions, or the last one of those that the log lacks';
COMMENT ON COLUMN registration.untraced_run IS 'the latest run before a change of layout';
COMMENT ON COLUMN registration.inbox IS 'the table through which calls reach the shards of a distributed target';
COMMENT ON TABLE run_log IS 'internal: read the view merge_history.runs';
COMMENT ON COLUMN run_log.absent_columns IS 'the columns that the source lacked, which changes() does not compare';
COMMENT ON COLUMN run_log.latest_at IS 'the latest effective_at up to this run; NULL in the runs of 0.1.0';
COMMENT ON COLUMN run_log.source_columns IS 'the columns that the source had, if the run looked for missing rows';
COMMENT ON COLUMN run_log.whole_snapshot IS 'whether the run looked for missing rows in the whole table';
COMMENT ON COLUMN run_log.rewrote IS 'whether the run changed or removed a version other than by closing it';
COMMENT ON COLUMN run_log.overwrote IS 'whether the run changed values that are not kept';
COMMENT ON COLUMN run_log.settled IS 'which rows of a source table the run is known to have left equal to the stored ones';
COMMENT ON TABLE repair_log IS 'internal: read the view merge_history.repairs';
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
COMMENT ON FUNCTION traceable_run IS 'internal: refuses a run that as_of_run cannot answer for';
COMMENT ON FUNCTION as_of_support IS 'internal: turns as_of and as_of_run into plain comparisons';
COMMENT ON FUNCTION as_text IS 'internal: a value as text that means the same under any settings';
COMMENT ON FUNCTION on_shard IS 'internal: does one shard''s part of a call on a distributed table';
COMMENT ON FUNCTION follow_ddl IS 'internal: keeps registrations in step with DROP and ALTER TABLE';
COMMENT ON FUNCTION follow_truncate IS 'internal: empties the companions of a table with it';
COMMENT ON EVENT TRIGGER merge_history_drop IS 'forgets the registered tables that are dropped';
COMMENT ON EVENT TRIGGER merge_history_alter IS 'keeps the companions of a table in step with it';
