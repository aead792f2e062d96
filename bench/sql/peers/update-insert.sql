{{join_method}}
UPDATE target t SET {{parts/close}}
WHERE is_current AND NOT EXISTS (SELECT FROM {{source}} s WHERE {{parts/same-key}} AND NOT {{parts/differs}});
INSERT INTO target ({{columns}}, run_id)
SELECT {{columns}}, $call FROM {{source}} s
WHERE NOT EXISTS (SELECT FROM target t WHERE {{parts/same-key}} AND t.is_current)
ORDER BY {{key}};
