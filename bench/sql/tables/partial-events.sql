-- Half of the events leave out the city, and a third the balance.
ALTER TABLE source
    ALTER city TYPE text USING CASE WHEN hash_record(ROW(id, seen_at)) % 2 = 0 THEN city END,
    ALTER balance TYPE numeric(12,2) USING CASE WHEN hash_record(ROW(id, seen_at)) % 3 <> 0 THEN balance END;
{{tables/event-log}}
