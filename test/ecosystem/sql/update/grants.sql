SELECT proname, proacl FROM pg_proc WHERE pronamespace = 'merge_history'::regnamespace AND proacl IS NOT NULL ORDER BY 1;
SELECT relname, relacl FROM pg_class
WHERE relnamespace = 'merge_history'::regnamespace AND relname IN ('registration', 'run_log', 'tables', 'runs') ORDER BY 1;
SELECT attname, attacl FROM pg_attribute WHERE attrelid = 'merge_history.runs'::regclass AND attacl IS NOT NULL ORDER BY 1;
