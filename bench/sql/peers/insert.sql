-- Right only because the table is known to be empty.
INSERT INTO target ({{columns}}, run_id) SELECT {{columns}}, $call FROM {{source}} s ORDER BY {{key}};
