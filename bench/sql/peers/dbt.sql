-- The steps of a dbt snapshot (check strategy, deletes invalidated). dbt closes versions by an md5 of key and time that
-- it stores; on the table that all contenders share, key and time themselves serve, which spares it the hashing.
CREATE TEMP TABLE staged ON COMMIT DROP AS
WITH incoming AS (SELECT * FROM {{source}} s), open_rows AS (SELECT * FROM target WHERE is_current)
SELECT 'insert' AS change, now() AS valid_from, {{s.columns}}
FROM incoming s LEFT JOIN open_rows t ON {{parts/same-key}} WHERE t.id IS NULL OR {{parts/differs}}
UNION ALL
SELECT 'update', t.valid_from, {{s.columns}}
FROM incoming s JOIN open_rows t ON {{parts/same-key}} WHERE {{parts/differs}}
UNION ALL
SELECT 'delete', t.valid_from, {{t.columns}}
FROM open_rows t LEFT JOIN incoming s ON {{parts/same-key}} WHERE s.id IS NULL;

UPDATE target t SET {{parts/close}} FROM staged s
WHERE s.change <> 'insert' AND {{parts/same-key}} AND s.valid_from = t.valid_from AND t.is_current;
INSERT INTO target ({{columns}}, run_id) SELECT {{columns}}, $call FROM staged WHERE change = 'insert';
