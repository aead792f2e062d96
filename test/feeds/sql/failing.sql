-- Found before the real one when this schema leads the search path.
CREATE SCHEMA failing;
CREATE FUNCTION failing.pg_replication_slot_advance(name, pg_lsn) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'the consumer died';
END $$;
