-- MERGE takes one action for a row, so the successors of the versions that it closes are inserted from what it returns.
{{join_method}}
WITH merged AS (
    MERGE INTO target t USING {{source}} s ON {{parts/same-key}} AND t.is_current
    WHEN MATCHED AND {{parts/differs}} THEN UPDATE SET {{parts/close}}
    WHEN NOT MATCHED BY SOURCE AND t.is_current THEN UPDATE SET {{parts/close}}
    WHEN NOT MATCHED THEN INSERT ({{columns}}, run_id) VALUES ({{s.columns}}, $call)
    RETURNING merge_action() AS action, {{s.columns}}
)
INSERT INTO target ({{columns}}, run_id)
SELECT {{columns}}, $call FROM merged WHERE action = 'UPDATE' AND id IS NOT NULL ORDER BY {{key}};
