-- One sort of the archive keeps the rows that start a version or precede a gap; a second finds the ends among those.
{{parts/snapshot-days}}
{{parts/parallel}}
CREATE TEMP TABLE edges ON COMMIT DROP AS
SELECT * FROM (
    SELECT {{columns}}, taken_at, next,
           coalesce(record_image_ne(ROW(previous, {{data}}), lag(ROW(taken_at, {{data}})) OVER by_time), true) AS starts,
           lead(taken_at) OVER by_time IS DISTINCT FROM next AS vanishes
    FROM source JOIN days USING (taken_at) WINDOW by_time AS (PARTITION BY id ORDER BY taken_at)) marked
WHERE starts OR vanishes;
INSERT INTO target
SELECT {{columns}}, taken_at, ends_at, ends_at IS NULL, $call, CASE WHEN ends_at IS NOT NULL THEN $call END
FROM (SELECT *, CASE WHEN vanishes THEN next
                     ELSE lead(CASE WHEN starts THEN taken_at ELSE next END) OVER (PARTITION BY id ORDER BY taken_at)
                END AS ends_at
      FROM edges) versions
WHERE starts;
