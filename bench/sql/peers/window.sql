-- Puts the events among the stored versions of their keys, and writes what gets another end. A replayed event is
-- dropped. Unlike load, it knows nothing of deletes.
{{join_method}}
CREATE TEMP TABLE rebuilt ON COMMIT DROP AS
SELECT * FROM (
    SELECT *, lead(seen_at) OVER by_time AS new_end
    FROM (SELECT DISTINCT ON (id, seen_at) *
          FROM (SELECT id, seen_at, t.ctid AS stored, NULL::tid AS event, valid_to
                FROM target t JOIN (SELECT id, min(seen_at) AS earliest FROM source GROUP BY id) touched USING (id)
                WHERE valid_to IS NULL OR valid_to > earliest
                UNION ALL
                SELECT id, seen_at, NULL, ctid, NULL FROM source) everything
          ORDER BY id, seen_at, stored) timeline
    WINDOW by_time AS (PARTITION BY id ORDER BY seen_at)
) ends
WHERE stored IS NULL OR new_end IS DISTINCT FROM valid_to;

{{parts/move-ends}}
INSERT INTO target
SELECT s.*, s.seen_at, new_end, new_end IS NULL, $call, CASE WHEN new_end IS NOT NULL THEN $call END
FROM rebuilt JOIN source s ON s.ctid = event;
