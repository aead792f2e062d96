-- Finds the rows that differ by two joins, each of which Citus pushes down whole.
INSERT INTO diff
SELECT s.id, :s_data, true FROM source s LEFT JOIN :target t ON t.id = s.id AND t.is_current
WHERE t.id IS NULL OR (:s_data) IS DISTINCT FROM (:t_data);
INSERT INTO diff (id, in_source)
SELECT id, false FROM :target t WHERE is_current AND NOT EXISTS (SELECT FROM source s WHERE s.id = t.id);
\i apply_diff.sql
