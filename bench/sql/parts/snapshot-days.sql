CREATE TEMP TABLE days ON COMMIT DROP AS
SELECT taken_at, lag(taken_at) OVER by_time AS previous, lead(taken_at) OVER by_time AS next
FROM (SELECT DISTINCT taken_at FROM source) days WINDOW by_time AS (ORDER BY taken_at);
ANALYZE days;
