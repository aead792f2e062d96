-- Makes Debezium's envelopes from a slot's changes, and loads them in three orders. Each must give the same history.
CREATE TABLE origin (id int PRIMARY KEY, plan text, notes text);
ALTER TABLE origin ALTER notes SET STORAGE EXTERNAL;
INSERT INTO origin SELECT id, 'free', repeat(md5(id::text), 100) FROM generate_series(1, 10) id;
SELECT pg_create_logical_replication_slot('envelopes', 'wal2json');

-- The reads claim a time after the first changes, as those of a slow snapshot do.
CREATE TABLE envelopes AS
SELECT 0::bigint AS place, 'r' AS op, 'null'::jsonb AS before, to_jsonb(o) AS after,
       jsonb_build_object('ts_ms', floor(1000 * extract(epoch FROM now() + '1 min')), 'lsn', NULL) AS source
FROM origin o;

CALL work('origin', 1, keys_change => false);
CALL work('origin', 2, keys_change => false);
CALL work('origin', 3, keys_change => false);
CALL work('origin', 4, keys_change => false);
CALL check_coverage();

INSERT INTO envelopes
SELECT place, translate(action, 'IUDT', 'cudt'),
       CASE action WHEN 'D' THEN jsonb_build_object('id', identity->0->'value') ELSE 'null' END,
       coalesce('{"notes": "__debezium_unavailable_value"}' ||
                    (SELECT jsonb_object_agg(f->>'name', f->'value') FROM jsonb_array_elements(columns) f), 'null'),
       jsonb_build_object('ts_ms', floor(1000 * extract(epoch FROM c.timestamp)), 'lsn', lsn - '0/0')
FROM pg_logical_slot_get_changes('envelopes', NULL, NULL, 'format-version', '2', 'include-timestamp', 'true',
         'add-tables', 'public.origin') WITH ORDINALITY AS s (lsn, xid, data, place),
     jsonb_to_record(data::jsonb) AS c (action text, "timestamp" timestamptz, identity jsonb, columns jsonb)
WHERE action IN ('I', 'U', 'D', 'T');

DO $$
DECLARE
    ordering text;
    versions text;
    first_versions text;
BEGIN
    ASSERT EXISTS (SELECT FROM envelopes WHERE after->>'notes' = '__debezium_unavailable_value'), 'no marker was sent';
    FOREACH ordering IN ARRAY ARRAY['place', '-place', 'hashint8(place)'] LOOP
        TRUNCATE feed, account;
        FOR batch IN 1..10 LOOP
            -- A few envelopes of other batches come as well, and so twice.
            EXECUTE format('INSERT INTO feed SELECT op, before, after, source '
                           'FROM (SELECT *, ntile(10) OVER (ORDER BY %s) AS batch FROM envelopes) e '
                           'WHERE batch = $1 OR random() < 0.02', ordering) USING batch;
            INSERT INTO feed VALUES (NULL, NULL, NULL, NULL);  -- Kafka's tombstone
            CALL load_feed();
        END LOOP;
        CALL check_history('origin', 'account');
        SELECT string_agg((id, plan, md5(notes), valid_from, valid_to)::text, ' ' ORDER BY id, changed_at, lsn)
        INTO versions FROM account WHERE valid_to IS DISTINCT FROM valid_from;
        first_versions := coalesce(first_versions, versions);
        ASSERT versions = first_versions, format('in the order of %s, the versions differ', ordering);
    END LOOP;
END $$;
