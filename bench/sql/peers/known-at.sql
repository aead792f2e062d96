-- The table before run 1. Unlike known_at, it knows that run, and that nothing was restated.
SELECT {{columns}}, valid_from, CASE WHEN closed_run_id < 1 THEN valid_to END AS valid_to,
       is_current OR closed_run_id >= 1, run_id, CASE WHEN closed_run_id < 1 THEN closed_run_id END
FROM target WHERE run_id < 1
