-- The unique index skips the unchanged keys, which saves planning a second join.
UPDATE target t SET {{parts/close}} FROM {{source}} s WHERE {{parts/same-key}} AND t.is_current AND {{parts/differs}};
INSERT INTO target ({{columns}}, run_id) SELECT {{columns}}, $call FROM {{source}} s
ON CONFLICT ({{key}}) WHERE is_current DO NOTHING;
