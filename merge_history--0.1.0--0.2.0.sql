\echo Use "ALTER EXTENSION merge_history UPDATE" to load this file. \quit

-- It must not act on a catalog that is half updated, and whatever it made here would become part of the extension.
ALTER EVENT TRIGGER merge_history_alter DISABLE;

ALTER TABLE registration
    SET ACCESS METHOD heap,
    ADD untracked column_ref[],
    ADD overwrite_all column_ref[],
    ADD dated_by column_ref,
    ADD tombstone_column column_ref,
    ADD inferred_column column_ref,
    ADD period_column column_ref,
    ADD replaced_companion table_ref,
    ADD events_companion table_ref,
    ADD added_columns column_ref[],
    ADD rewritten_run bigint,
    ADD untraced_run bigint,
    ADD inbox table_ref;

ALTER TABLE run_log
    SET ACCESS METHOD heap,
    ADD label text,
    ADD login name,
    ADD effective_until timestamptz,
    ADD undone_at timestamptz,
    ADD undone_by name,
    ADD latest_at timestamptz,
    ADD source_columns column_ref[],
    ADD whole_snapshot boolean,
    ADD rewrote boolean,
    ADD overwrote boolean,
    ADD settled bytea;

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

SELECT pg_extension_config_dump('repair_log', 'WHERE registration IN (SELECT r.id FROM merge_history.registration r '
                                              'JOIN pg_class c ON c.oid = r.target::oid)');

CREATE OR REPLACE VIEW tables AS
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

CREATE OR REPLACE VIEW runs AS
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

GRANT SELECT ON repair_log, repairs TO PUBLIC;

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

-- No DDL adds an argument, and dropping a routine would lose its grants and be refused for a user's view over it. So
-- each old routine takes the arguments of its new namesake, which then goes. Stored calls stay valid, since the new
-- arguments come last and the planner fills in their defaults; their types are built in, so pg_depend stays true.
DO $$
DECLARE
    routine pg_catalog.regprocedure;
    longer pg_catalog.pg_proc;
BEGIN
    FOREACH routine IN ARRAY ARRAY[
        'register(regclass, text[], boolean, text, text, text, text, text, text, text, interval, timestamptz, text, '
            'text[], text[], text, text, boolean)',
        'merge(regclass, text, text, text, float8, text, text, boolean, text, timestamptz, bigint, text[], boolean)',
        'load(regclass, text, text, text, float8, text, text, boolean, text, timestamptz, bigint, text[], boolean, jsonb)']
    LOOP
        SELECT n.* INTO STRICT longer
        FROM pg_catalog.pg_proc o JOIN pg_catalog.pg_proc n USING (pronamespace, proname, prosrc)
        WHERE o.oid = routine::oid AND n.oid <> o.oid;
        EXECUTE pg_catalog.format('DROP ROUTINE %s', longer.oid::pg_catalog.regprocedure);
        UPDATE pg_catalog.pg_proc
        SET pronargs = longer.pronargs, pronargdefaults = longer.pronargdefaults, proargtypes = longer.proargtypes,
            proallargtypes = longer.proallargtypes, proargmodes = longer.proargmodes,
            proargnames = longer.proargnames, proargdefaults = longer.proargdefaults
        WHERE oid = routine::oid;
    END LOOP;
END $$;

CREATE FUNCTION traceable_run(run_id bigint, target oid) RETURNS bigint
    AS 'MODULE_PATHNAME', 'merge_history_traceable_run' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION as_of(version anyelement, at timestamp) RETURNS boolean
    AS 'MODULE_PATHNAME', 'merge_history_as_of' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT as_of_support;

CREATE FUNCTION as_of(version anyelement, at date) RETURNS boolean
    AS 'MODULE_PATHNAME', 'merge_history_as_of' LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT as_of_support;

CREATE FUNCTION changes_between(target regclass, from_time timestamptz, to_time timestamptz)
    RETURNS TABLE (action text, key jsonb, changed text[], old_row jsonb, new_row jsonb)
    AS 'MODULE_PATHNAME', 'merge_history_changes_between' LANGUAGE C;

CREATE FUNCTION period(version anyelement) RETURNS tstzrange
    AS 'MODULE_PATHNAME', 'merge_history_period' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION known_at(version anyelement, at timestamptz, key jsonb DEFAULT NULL) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'merge_history_known_at' LANGUAGE C STABLE;

CREATE FUNCTION known_at_run(version anyelement, run_id bigint, key jsonb DEFAULT NULL) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'merge_history_known_at_run' LANGUAGE C STABLE;

CREATE FUNCTION as_text(value anyelement) RETURNS text
    AS 'MODULE_PATHNAME', 'merge_history_as_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION on_shard(inbox oid, shards text[], request text[]) RETURNS SETOF text[]
    AS 'MODULE_PATHNAME', 'merge_history_on_shard' LANGUAGE C STRICT;

CREATE FUNCTION follow_truncate() RETURNS trigger AS 'MODULE_PATHNAME', 'merge_history_follow_truncate' LANGUAGE C;

-- TRUNCATE of an event-time table empties its companions from now on, not only from its next run.
DO $$
DECLARE
    target pg_catalog.regclass;
BEGIN
    FOR target IN SELECT t.target FROM merge_history.tables t WHERE t.event_time LOOP
        EXECUTE pg_catalog.format(
            'CREATE TRIGGER merge_history_truncate AFTER TRUNCATE ON %1$s EXECUTE FUNCTION merge_history.follow_truncate(); '
            'ALTER TABLE ONLY %1$s ENABLE ALWAYS TRIGGER merge_history_truncate; '
            'ALTER TRIGGER merge_history_truncate ON %1$s DEPENDS ON EXTENSION merge_history', target);
    END LOOP;
END $$;

ALTER EVENT TRIGGER merge_history_alter ENABLE ALWAYS;

COMMENT ON FUNCTION as_of(anyelement, timestamp) IS 'whether this row of a registered table was valid at that local time';
COMMENT ON FUNCTION as_of(anyelement, date) IS 'whether this row of a registered table was valid when that day began';
COMMENT ON FUNCTION changes_between IS 'the net difference between two moments, a row for each key';
COMMENT ON FUNCTION period IS 'when this row of a registered table was valid';
COMMENT ON FUNCTION known_at IS 'a table as it stood after the runs that had started by that time';
COMMENT ON FUNCTION known_at_run IS 'a table as it stood just after that run';
COMMENT ON VIEW repairs IS 'the calls of undo, erase and prune';
COMMENT ON COLUMN registration.companion IS 'the companion that holds remembered deletes';
COMMENT ON COLUMN registration.added_columns IS 'the columns that runs have added, which rows that are not newer fill in';
COMMENT ON COLUMN registration.rewritten_run IS 'the first run that rewrote versions, or the last one of those that the log lacks';
COMMENT ON COLUMN registration.untraced_run IS 'the latest run before a change of layout';
COMMENT ON COLUMN run_log.latest_at IS 'the latest effective_at up to this run; NULL in the runs of 0.1.0';
COMMENT ON COLUMN run_log.source_columns IS 'the columns that the source had, if the run looked for missing rows';
COMMENT ON COLUMN run_log.whole_snapshot IS 'whether the run looked for missing rows in the whole table';
COMMENT ON COLUMN run_log.rewrote IS 'whether the run changed or removed a version other than by closing it';
COMMENT ON COLUMN run_log.overwrote IS 'whether the run changed values that are not kept';
COMMENT ON COLUMN run_log.settled IS 'which rows of a source table the run is known to have left equal to the stored ones';
COMMENT ON TABLE repair_log IS 'internal: read the view merge_history.repairs';
COMMENT ON FUNCTION traceable_run IS 'internal: refuses a run that as_of_run cannot answer for';
COMMENT ON COLUMN registration.inbox IS 'the table through which calls reach the shards of a distributed target';
COMMENT ON FUNCTION as_text IS 'internal: a value as text that means the same under any settings';
COMMENT ON FUNCTION on_shard IS 'internal: does one shard''s part of a call on a distributed table';
COMMENT ON FUNCTION follow_truncate IS 'internal: empties the companions of a table with it';
COMMENT ON EVENT TRIGGER merge_history_alter IS 'keeps the companions of a table in step with it';
