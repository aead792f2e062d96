-- diff.sql for a plain table, whose missing rows are kept.
{{join_method}}
CREATE TEMP TABLE diff ON COMMIT DROP AS
SELECT t.ctid AS stored, s.* FROM {{source}} s LEFT JOIN target t ON {{parts/same-key}}
WHERE t.id IS NULL OR {{parts/differs}};
SET LOCAL enable_nestloop = on;
SET LOCAL enable_hashjoin = off;
UPDATE target t SET ({{data}}) = ({{s.data}}) FROM diff s WHERE t.ctid = s.stored;
INSERT INTO target SELECT {{columns}} FROM diff WHERE stored IS NULL ORDER BY {{key}};
