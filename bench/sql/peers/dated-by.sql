-- diff.sql, where a version starts at seen_at, but not before the one that it closes or follows.
{{join_method}}
CREATE TEMP TABLE diff ON COMMIT DROP AS
SELECT t.ctid AS stored, s.id IS NOT NULL AS in_source, {{key}}, {{s.data}},
       greatest(coalesce(s.seen_at, '2021-01-01'), t.valid_from) AS changed_at
FROM {{source}} s FULL JOIN (SELECT ctid, * FROM target WHERE is_current) t USING ({{key}})
WHERE s.id IS NULL OR t.id IS NULL OR {{parts/differs}};
{{parts/nested-loop}}
UPDATE target t SET valid_to = changed_at, is_current = false, closed_run_id = $call FROM diff WHERE t.ctid = stored;
INSERT INTO target ({{columns}}, run_id, valid_from)
SELECT {{columns}}, $call,
       greatest(changed_at, CASE WHEN stored IS NULL THEN (SELECT max(valid_to) FROM target t WHERE t.id = diff.id) END)
FROM diff WHERE in_source ORDER BY {{key}};
