SET LOCAL enable_nestloop = on;
UPDATE target SET {{parts/close}} WHERE {{in_diff}};
INSERT INTO target ({{columns}}, run_id) SELECT {{columns}}, $call FROM diff WHERE in_source ORDER BY {{key}};
