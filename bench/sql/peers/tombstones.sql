-- diff.sql, where a vanished key gets a flagged copy of its last version.
{{join_method}}
CREATE TEMP TABLE diff ON COMMIT DROP AS
SELECT t.ctid AS stored, s.id IS NOT NULL AS in_source, {{key}}, {{s.data}}
FROM {{source}} s FULL JOIN (SELECT ctid, * FROM target WHERE is_current) t USING ({{key}})
WHERE CASE WHEN s.id IS NULL THEN NOT t.is_deleted ELSE t.id IS NULL OR t.is_deleted OR {{parts/differs}} END;
CREATE TEMP TABLE vanished ON COMMIT DROP AS
SELECT {{columns}} FROM target WHERE ctid = ANY (ARRAY(SELECT stored FROM diff WHERE NOT in_source));
{{parts/apply-diff}}
INSERT INTO target ({{columns}}, run_id, is_deleted) SELECT {{columns}}, $call, true FROM vanished;
