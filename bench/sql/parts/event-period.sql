seen_at, new_end, new_end IS NULL, $call, CASE WHEN new_end IS NOT NULL THEN $call END
