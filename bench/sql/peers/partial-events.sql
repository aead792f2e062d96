-- As window.sql. A value that an event leaves out is taken from as many rows back as it was last given. Unlike load, it
-- knows which two columns can be left out, and that no stored version has left them out.
{{join_method}}
CREATE TEMP TABLE rebuilt ON COMMIT DROP AS
SELECT * FROM (
    SELECT *, lead(seen_at) OVER by_time AS new_end,
           lag(city, city_age) OVER by_time AS full_city, lag(balance, balance_age) OVER by_time AS full_balance
    FROM (SELECT *,
                 (place - max(place) FILTER (WHERE city IS NOT NULL OR stored IS NOT NULL) OVER by_time)::int AS city_age,
                 (place - max(place) FILTER (WHERE balance IS NOT NULL) OVER by_time)::int AS balance_age
          FROM (SELECT *, row_number() OVER () AS place FROM ({{parts/timeline}}) timeline) numbered
          WINDOW by_time AS (PARTITION BY id ORDER BY seen_at ROWS UNBOUNDED PRECEDING)) aged
    WINDOW by_time AS (PARTITION BY id ORDER BY seen_at)
) ends
WHERE stored IS NULL OR new_end IS DISTINCT FROM valid_to;

{{parts/move-ends}}
INSERT INTO target
SELECT id, name, email, full_city, country, status, full_balance, score, born, seen_at, {{parts/event-period}}
FROM rebuilt WHERE stored IS NULL;
INSERT INTO event_log
SELECT id, seen_at, city IS NULL, balance IS NULL FROM rebuilt WHERE stored IS NULL AND (city IS NULL OR balance IS NULL);
