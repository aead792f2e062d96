-- Each table here has a twin: near.NAME is an ordinary table, and far.NAME is distributed.
SET client_min_messages = warning;
CREATE EXTENSION merge_history;
CREATE SCHEMA near;
CREATE SCHEMA far;
CREATE FUNCTION jan(day int) RETURNS timestamptz LANGUAGE sql IMMUTABLE RETURN make_timestamptz(2024, 1, day, 0, 0, 0, 'UTC');

-- The rows of a statement in which @ stands for the schema, or its SQLSTATE.
CREATE FUNCTION result_of(statement text, side text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    line record;
    lines text[];
BEGIN
    FOR line IN EXECUTE replace(statement, '@', side || '.') LOOP
        lines := lines || line::text;
    END LOOP;
    RETURN (SELECT coalesce(string_agg(l, E'\n' ORDER BY l), '') FROM unnest(lines) l);
EXCEPTION WHEN OTHERS THEN
    RETURN 'ERROR ' || SQLSTATE || ' ' || SQLERRM;
END $$;

-- Fails unless both twins give the same rows, which must be as many as `wanted` says; or else that SQLSTATE.
CREATE PROCEDURE alike(wanted text, statement text) LANGUAGE plpgsql AS $$
DECLARE
    near text := result_of(statement, 'near');
    far text := result_of(statement, 'far');
    found text := CASE WHEN near LIKE 'ERROR %' THEN substr(near, 7, 5) ELSE cardinality(string_to_array(near, E'\n'))::text END;
BEGIN
    IF found <> wanted OR (CASE WHEN near LIKE 'ERROR %' THEN left(near, 11) <> left(far, 11) ELSE near <> far END) THEN
        RAISE E'wanted %, found %: %\n%', wanted, found, statement,
            CASE WHEN near <> far THEN format(E'near: %s\nfar: %s', left(near, 300), left(far, 300)) END;
    END IF;
END $$;

CREATE PROCEDURE on_both(statement text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE replace(statement, '@', 'near.');
    EXECUTE replace(statement, '@', 'far.');
END $$;

-- The rows and the log.
CREATE PROCEDURE same_history(name text, versions int) LANGUAGE plpgsql AS $$
BEGIN
    CALL alike(versions::text, format('TABLE @%I', name));
    CALL alike('0', format($q$SELECT * FROM merge_history.verify('@%I')$q$, name));
    CALL alike('1', format($q$SELECT array_agg((run_id, undone, inserted, updated, overwritten, expired, deleted, unchanged, stale, label)
        ORDER BY run_id) FROM merge_history.runs WHERE target = '@%I'::regclass$q$, name));
END $$;
