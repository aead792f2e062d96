-- One full join keeps the rows that differ; they are closed in physical order and inserted in key order.
-- CREATE TABLE AS may use parallel workers, which UPDATE, INSERT and MERGE may not.
{{join_method}}
CREATE TEMP TABLE diff ON COMMIT DROP AS
SELECT t.ctid AS stored, s.id IS NOT NULL AS in_source, {{key}}, {{s.data}}
FROM {{source}} s FULL JOIN (SELECT ctid, * FROM target WHERE is_current) t USING ({{key}})
WHERE s.id IS NULL OR t.id IS NULL OR {{parts/differs}};
{{parts/apply-diff}}
