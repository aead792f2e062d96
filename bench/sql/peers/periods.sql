-- The extension's triggers keep the history. PostgreSQL 15's MERGE cannot see rows that the source lacks.
{{join_method}}
{{peers/plain-merge}}
DELETE FROM target t WHERE NOT EXISTS (SELECT FROM {{source}} s WHERE {{parts/same-key}});
