{{parts/nested-loop}}
UPDATE target t SET valid_to = new_end, is_current = false, closed_run_id = $call FROM rebuilt WHERE t.ctid = stored;
