-- Nine events in ten have the values of the stored version of their time.
CREATE TABLE mixed AS
SELECT s.* FROM source s WHERE hash_record(ROW(id, seen_at)) % 10 = 0
UNION ALL
SELECT id, {{t.tracked}}, s.seen_at FROM source s JOIN target t USING (id)
WHERE hash_record(ROW(id, s.seen_at)) % 10 <> 0 AND tstzrange(valid_from, valid_to) @> s.seen_at;
TRUNCATE source;
INSERT INTO source SELECT * FROM mixed ORDER BY hash_record(ROW(seen_at, id));
DROP TABLE mixed;
SELECT merge_history.register('target', key => '{id}'{{register_options}}, untracked => '{seen_at}');
{{tables/event-log}}
