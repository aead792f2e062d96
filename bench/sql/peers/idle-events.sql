-- As window.sql, but an event that equals the one before it is only logged. Unlike load, it knows that no idle event
-- was logged before.
{{join_method}}
CREATE TEMP TABLE marked ON COMMIT DROP AS
SELECT *, stored IS NULL AND ROW({{tracked}}) IS NOT DISTINCT FROM ROW({{previous_tracked}}) AS idle
FROM ({{parts/timeline}}) timeline
WINDOW by_time AS (PARTITION BY id ORDER BY seen_at);

CREATE TEMP TABLE rebuilt ON COMMIT DROP AS
SELECT * FROM (SELECT *, lead(seen_at) OVER (PARTITION BY id ORDER BY seen_at) AS new_end FROM marked WHERE NOT idle) ends
WHERE stored IS NULL OR new_end IS DISTINCT FROM valid_to;

{{parts/move-ends}}
INSERT INTO target SELECT {{columns}}, {{parts/event-period}} FROM rebuilt WHERE stored IS NULL;
INSERT INTO event_log SELECT id, seen_at FROM marked WHERE idle;
