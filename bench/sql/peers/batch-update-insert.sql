UPDATE target t SET {{parts/close}} FROM {{source}} s WHERE {{parts/same-key}} AND t.is_current AND {{parts/differs}};
INSERT INTO target ({{columns}}, run_id)
SELECT {{columns}}, $call FROM {{source}} s WHERE NOT EXISTS (SELECT FROM target t WHERE {{parts/same-key}} AND t.is_current);
