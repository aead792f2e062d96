-- PostgreSQL 15 cannot run a full join in parallel, but it can run these two halves of one.
{{parts/hash-join}}
CREATE TEMP TABLE diff ON COMMIT DROP AS
SELECT t.ctid AS stored, true AS in_source, {{s.columns}}
FROM {{source}} s LEFT JOIN target t ON {{parts/same-key}} AND t.is_current
WHERE t.id IS NULL OR {{parts/differs}};
CREATE TEMP TABLE vanished ON COMMIT DROP AS
SELECT ctid AS stored, {{key}} FROM target t
WHERE is_current AND NOT EXISTS (SELECT FROM {{source}} s WHERE {{parts/same-key}});
INSERT INTO diff (stored, {{key}}) TABLE vanished;
{{parts/apply-diff}}
