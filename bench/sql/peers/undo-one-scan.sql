-- Finds the rows in one parallel scan.
CREATE TEMP TABLE touched ON COMMIT DROP AS
SELECT ctid AS stored, run_id >= 1 AS added FROM target WHERE run_id >= 1 OR closed_run_id >= 1;
DELETE FROM target WHERE ctid = ANY (ARRAY(SELECT stored FROM touched WHERE added));
UPDATE target SET valid_to = NULL, is_current = true, closed_run_id = NULL
WHERE ctid = ANY (ARRAY(SELECT stored FROM touched WHERE NOT added));
