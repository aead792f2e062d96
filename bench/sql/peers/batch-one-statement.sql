-- One look-up for each key. Reading the count first makes the versions close before their successors go in.
WITH diff AS (
    SELECT t.ctid AS stored, s.* FROM {{source}} s LEFT JOIN target t ON {{parts/same-key}} AND t.is_current
    WHERE t.id IS NULL OR {{parts/differs}}
), closed AS (
    UPDATE target SET {{parts/close}} WHERE {{in_diff}} RETURNING 1
)
INSERT INTO target ({{columns}}, run_id) SELECT {{columns}}, $call FROM diff WHERE (SELECT count(*) FROM closed) >= 0;
