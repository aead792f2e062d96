-- Compares each version with the one before it. The unique index rules out two current rows.
SELECT problem, jsonb_build_object('id', id)
FROM (SELECT id, CASE WHEN valid_to < valid_from THEN 'inverted period'
                      WHEN is_current <> (valid_to IS NULL) THEN 'flag disagrees with period'
                      WHEN lag(coalesce(valid_to, 'infinity')) OVER by_time > valid_from THEN 'overlapping periods'
                 END AS problem
      FROM target WINDOW by_time AS (PARTITION BY id ORDER BY valid_from)) versions
WHERE problem IS NOT NULL;
