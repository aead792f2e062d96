-- A random workload on a table (id, plan, notes), and the checks of its history.

-- The table after each transaction, with a time at which that had committed and the next had not begun.
CREATE TABLE states (at timestamptz PRIMARY KEY, digest text);
CREATE TABLE done (kind text);

CREATE FUNCTION digest(rows text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'SELECT coalesce(string_agg((id, plan, md5(notes))::text, '' '' ORDER BY id), '''') FROM ' || rows INTO result;
    RETURN result;
END $$;

CREATE FUNCTION any_plan() RETURNS text RETURN (ARRAY['free', 'pro', 'it''s "é"', NULL])[1 + floor(4 * random())];
CREATE FUNCTION any_notes() RETURNS text
RETURN CASE floor(4 * random()) WHEN 0 THEN NULL WHEN 1 THEN 'short' ELSE repeat(md5(random()::text), 100) END;

CREATE PROCEDURE work(origin regclass, seed int, keys_change boolean) LANGUAGE plpgsql AS $$
DECLARE
    draw float8;
    kind text;
    written bigint;
BEGIN
    PERFORM setseed(seed / 100.0);
    FOR transaction IN 1..25 LOOP
        FOR statement IN 1..1 + floor(4 * random()) LOOP
            draw := random();
            kind := CASE WHEN draw < 0.30 THEN 'insert' WHEN draw < 0.55 THEN 'plan' WHEN draw < 0.70 THEN 'notes'
                         WHEN draw < 0.75 THEN 'idle' WHEN draw < 0.85 THEN 'delete' WHEN draw < 0.87 THEN 'truncate'
                         WHEN keys_change THEN 'key' ELSE 'plan' END;
            EXECUTE format(CASE kind
                WHEN 'insert' THEN 'INSERT INTO %s SELECT id, any_plan(), any_notes() FROM generate_series($1, $1 + 2) id '
                                   'ON CONFLICT DO NOTHING'
                WHEN 'plan' THEN 'UPDATE %s SET plan = any_plan() WHERE id BETWEEN $1 AND $1 + 2'
                WHEN 'notes' THEN 'UPDATE %s SET notes = any_notes() WHERE id = $1'
                WHEN 'idle' THEN 'UPDATE %s SET plan = plan WHERE id = $1'
                WHEN 'delete' THEN 'DELETE FROM %s WHERE id = $1'
                WHEN 'truncate' THEN 'TRUNCATE %s'
                WHEN 'key' THEN 'UPDATE %s SET id = $2 WHERE id = $1 AND $2 NOT IN (SELECT id FROM %1$s)' END, origin)
            USING floor(15 * random())::int, floor(25 * random())::int;
            GET DIAGNOSTICS written = ROW_COUNT;
            INSERT INTO done SELECT kind WHERE written > 0 OR kind = 'truncate';
        END LOOP;
        IF random() < 0.1 THEN ROLLBACK; ELSE COMMIT; END IF;
        INSERT INTO states VALUES (clock_timestamp(), digest(origin::text));
        PERFORM pg_sleep(0.001);  -- Debezium's times are whole milliseconds
        COMMIT;
    END LOOP;
END $$;

CREATE PROCEDURE check_history(origin regclass, history regclass) LANGUAGE plpgsql AS $$
DECLARE
    state states;
    seen text := digest(format('%s WHERE is_current', history));
BEGIN
    ASSERT seen = digest(origin::text), format('current: %s, but the origin has %s', seen, digest(origin::text));
    FOR state IN TABLE states LOOP
        seen := digest(format('%s h WHERE merge_history.as_of(h, %L::timestamptz)', history, state.at));
        ASSERT seen = state.digest, format('at %s: %s, but the origin had %s', state.at, seen, state.digest);
    END LOOP;
    ASSERT NOT EXISTS (SELECT FROM merge_history.verify(history)), 'verify finds a problem';
END $$;

CREATE PROCEDURE check_coverage() LANGUAGE plpgsql AS $$
BEGIN
    ASSERT (SELECT array_agg(kind) FROM done) @> '{insert,plan,notes,idle,delete,truncate}', 'the workload lacks a kind of change';
END $$;
