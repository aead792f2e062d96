-- One full join finds the rows that differ. Citus repartitions those, since their key comes from either side.
INSERT INTO diff
SELECT coalesce(s.id, t.id), :s_data, s.id IS NOT NULL
FROM source s FULL JOIN (SELECT * FROM :target WHERE is_current) t ON t.id = s.id
WHERE s.id IS NULL OR t.id IS NULL OR (:s_data) IS DISTINCT FROM (:t_data);
\i apply_diff.sql
