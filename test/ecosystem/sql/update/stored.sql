-- Every row of the users' tables, companions and views. The views have all that 0.1.0 showed of registrations and runs.
SET ROLE keeper;
SELECT format('SELECT %L, r::text FROM %s r ORDER BY 2', relname, oid::regclass)
FROM pg_class WHERE relnamespace IN ('shop'::regnamespace, '"Old Stock"'::regnamespace) AND relkind IN ('r', 'v')
ORDER BY relname \gexec
