-- The steps of run.sh. The table by_load is loaded by the procedure, and by_merge by the function.
CREATE EXTENSION merge_history;

CREATE TABLE counts_of_load (version date, inserted bigint, updated bigint, expired bigint, unchanged bigint);
CREATE TABLE counts_of_merge (LIKE counts_of_load);
CREATE TABLE published (version date, content jsonb);

CREATE PROCEDURE start_set(header text, key text[]) LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    TRUNCATE counts_of_load, counts_of_merge, published;
    DROP TABLE IF EXISTS staging, by_load, by_merge, by_archive, shuffled, archive;
    EXECUTE (SELECT format('CREATE TABLE staging (%s)', string_agg(format('%I text', name), ', '))
        FROM string_to_table(header, ',') name);
    CREATE TABLE by_load (LIKE staging);
    CREATE TABLE by_merge (LIKE staging);
    CREATE TABLE by_archive (LIKE staging);
    CREATE TABLE shuffled (LIKE staging);
    CREATE TABLE archive (LIKE staging, published_on date);
    PERFORM merge_history.register(target::regclass, key => key) FROM unnest('{by_load, by_merge, by_archive, shuffled}'::text[]) target;
END $$;

CREATE PROCEDURE load_version(version date) LANGUAGE plpgsql AS $$
DECLARE
    total CONSTANT bigint := count(*) FROM staging;
    max_missing float8;
    summary jsonb;
BEGIN
    IF total = 0 THEN
        BEGIN
            PERFORM merge_history.merge('by_merge', 'staging', effective_at => version);
            RAISE 'the guard let the empty version % pass', version;
        EXCEPTION WHEN data_exception THEN
            ASSERT SQLSTATE = '22000', SQLERRM;
            max_missing := 1;
        END;
    END IF;

    CALL merge_history.load('by_load', 'staging', effective_at => version, max_missing => max_missing, summary => summary);
    INSERT INTO counts_of_load
    SELECT version, inserted, updated, expired, unchanged FROM jsonb_to_record(summary)
        AS (inserted bigint, updated bigint, expired bigint, unchanged bigint);

    INSERT INTO counts_of_merge
    SELECT version, count(*) FILTER (WHERE action = 'inserted'), count(*) FILTER (WHERE action = 'updated'),
        count(*) FILTER (WHERE action = 'expired'), total - count(new_row)
    FROM merge_history.merge('by_merge', 'staging', effective_at => version, max_missing => max_missing);

    INSERT INTO published SELECT version, to_jsonb(staging) FROM staging;
    INSERT INTO archive SELECT *, version FROM staging;
    TRUNCATE staging;
END $$;

CREATE FUNCTION same_periods(one regclass, other regclass) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    same boolean;
BEGIN
    EXECUTE format($q$WITH a AS (SELECT to_jsonb(t) - $1 FROM %s t), b AS (SELECT to_jsonb(t) - $1 FROM %s t)
        SELECT NOT EXISTS ((TABLE a EXCEPT ALL TABLE b) UNION ALL (TABLE b EXCEPT ALL TABLE a))$q$, one, other)
    INTO same USING '{run_id,closed_run_id}'::text[];
    RETURN same;
END $$;

CREATE PROCEDURE restate_version(target regclass, version date) LANGUAGE sql AS $$
    SELECT FROM merge_history.merge(target, 'SELECT * FROM archive WHERE published_on = $1::date', params => ARRAY[version::text],
        extra_columns => 'ignore', effective_at => version, restate => true, max_missing => 1)
$$;

-- The versions in any order, and as one archive, give the history that they gave in order.
CREATE PROCEDURE check_other_orders() LANGUAGE plpgsql AS $$
DECLARE
    day date;
BEGIN
    FOR day IN SELECT version FROM counts_of_load ORDER BY md5((version - date '2000-01-01')::text) LOOP
        CALL restate_version('shuffled', day);
    END LOOP;
    ASSERT same_periods('shuffled', 'by_load'), 'the shuffled versions left another history';
    ASSERT NOT EXISTS (SELECT FROM merge_history.verify('shuffled')), 'verify finds problems after restating';

    PERFORM FROM merge_history.merge('by_archive', 'SELECT * FROM archive a ORDER BY md5(a::text)',
        snapshot_column => 'published_on', max_missing => 1);
    -- An archive cannot hold an empty version.
    FOR day IN SELECT version FROM counts_of_load EXCEPT SELECT published_on FROM archive LOOP
        CALL restate_version('by_archive', day);
    END LOOP;
    ASSERT same_periods('by_archive', 'by_load'), 'the archive left another history';
END $$;

-- Every version can be read back as it was published, and both entries left the same sound history.
CREATE PROCEDURE check_history() LANGUAGE plpgsql AS $$
BEGIN
    ASSERT NOT EXISTS (
        WITH read_back AS (
            SELECT version, to_jsonb(t) - '{valid_from,valid_to,is_current,run_id,closed_run_id}'::text[]
            FROM counts_of_load JOIN by_load t ON merge_history.as_of(t, version))
        (TABLE read_back EXCEPT ALL TABLE published) UNION ALL (TABLE published EXCEPT ALL TABLE read_back)),
        'as_of does not give back the published versions';
    ASSERT NOT EXISTS ((TABLE by_load EXCEPT ALL TABLE by_merge) UNION ALL (TABLE by_merge EXCEPT ALL TABLE by_load)),
        'load and merge left different histories';
    ASSERT NOT EXISTS (SELECT FROM merge_history.verify('by_load')), 'verify finds problems';
END $$;
