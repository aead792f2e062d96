-- The public objects: their arguments, results and comments.
\set topic interface
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

SELECT p.proname, p.prokind, pg_get_function_identity_arguments(p.oid), pg_get_function_result(p.oid)
FROM pg_proc p WHERE pronamespace = 'merge_history'::regnamespace AND proname IN
    ('register', 'unregister', 'merge', 'load', 'as_of', 'as_of_run', 'changes', 'undo', 'erase', 'prune', 'verify')
ORDER BY 1;

-- Listed would be: objects with no comment, functions that run as their owner, relations that others can write.
SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'merge_history') AND deptype = 'e'
    AND classid <> 'pg_type'::regclass AND obj_description(objid, classid::regclass::name) IS NULL;
SELECT proname FROM pg_proc WHERE pronamespace = 'merge_history'::regnamespace AND prosecdef;
SELECT relname FROM pg_class WHERE relnamespace = 'merge_history'::regnamespace AND relkind IN ('r', 'v')
    AND has_table_privilege('public', oid, 'INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER, REFERENCES');

-- Everything works with nothing on the search path.
CALL new_history_table('t');
SET search_path = '';
CALL merge_history.load('interface.t', $$SELECT 1 AS id, 'a' AS v$$);
SELECT v FROM interface.t WHERE merge_history.as_of(t, 'infinity');
SELECT target, run_id FROM merge_history.runs;
SHOW search_path;

SELECT name, setting, context FROM pg_settings WHERE name LIKE 'merge\_history.%' ORDER BY 1;

\i :root/sql/support/teardown.psql
