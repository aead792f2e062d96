DELETE FROM target WHERE run_id >= 1;
UPDATE target SET valid_to = NULL, is_current = true, closed_run_id = NULL WHERE closed_run_id >= 1;
