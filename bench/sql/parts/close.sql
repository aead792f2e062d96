valid_to = now(), is_current = false, closed_run_id = $call
