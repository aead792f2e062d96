-- The unique index rules out two current rows, so each overlap has a closed version in it.
{{parts/hash-join}}
SELECT 'overlapping periods', jsonb_build_object('id', id)
FROM target closed JOIN target other USING (id)
WHERE NOT closed.is_current AND (other.is_current OR other.ctid > closed.ctid)
  AND closed.valid_from < coalesce(other.valid_to, 'infinity') AND other.valid_from < closed.valid_to
UNION ALL
SELECT CASE WHEN valid_to < valid_from THEN 'inverted period' ELSE 'flag disagrees with period' END,
       jsonb_build_object('id', id)
FROM target WHERE valid_to < valid_from OR is_current <> (valid_to IS NULL);
