{{join_method}}
SELECT 1::bigint, {{parts/change-row}}
FROM (SELECT * FROM target WHERE run_id = 1) s FULL JOIN (SELECT * FROM target WHERE closed_run_id = 1) t USING (id);
