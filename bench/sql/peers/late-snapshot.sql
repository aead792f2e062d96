-- diff.sql against the versions of that time. It knows that none starts or ends inside the period.
{{join_method}}
CREATE TEMP TABLE diff ON COMMIT DROP AS
SELECT s.id IS NOT NULL AS in_source, {{key}}, {{s.data}}
FROM {{source}} s
FULL JOIN (SELECT * FROM target WHERE valid_from <= {{from}} AND (valid_to IS NULL OR valid_to > {{from}})) t USING ({{key}})
WHERE s.id IS NULL OR t.id IS NULL OR {{parts/differs}};
{{parts/nested-loop}}
WITH {{parts/restate-diff}};
