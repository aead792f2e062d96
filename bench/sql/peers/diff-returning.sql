-- As diff.sql, returning the rows that merge returns. The jsonb is built in the join, where workers can share it.
{{join_method}}
CREATE TEMP TABLE diff ON COMMIT DROP AS
SELECT t.ctid AS stored, s.id IS NOT NULL AS in_source, {{key}}, {{s.data}}, {{parts/change-row}}
FROM {{source}} s FULL JOIN (SELECT ctid, * FROM target WHERE is_current) t USING ({{key}})
WHERE s.id IS NULL OR t.id IS NULL OR {{parts/differs}};
{{parts/apply-diff}}
SELECT $call::bigint, action, key, changed, old_row, new_row FROM diff;
