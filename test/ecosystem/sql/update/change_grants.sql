REVOKE ALL ON ROUTINE merge_history.register, merge_history.merge, merge_history.load, merge_history.erase FROM PUBLIC;
GRANT EXECUTE ON ROUTINE merge_history.register, merge_history.merge, merge_history.erase TO keeper;
GRANT EXECUTE ON ROUTINE merge_history.load TO keeper WITH GRANT OPTION;
REVOKE ALL ON merge_history.runs FROM PUBLIC;
GRANT SELECT ON merge_history.runs TO keeper;
GRANT SELECT (target, run_id) ON merge_history.runs TO auditor;
