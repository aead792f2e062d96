-- The current rows, and how many versions are closed. Times differ from one contender to the next.
SELECT count(*) FILTER (WHERE is_current), sum(hash_record_extended(ROW({{columns}}), 0)) FILTER (WHERE is_current),
       count(valid_to)
FROM target;
