-- The events among the stored versions of their keys. A replayed event is dropped.
SELECT DISTINCT ON (id, seen_at) *
FROM (SELECT {{columns}}, t.ctid AS stored, valid_to
      FROM target t JOIN (SELECT id, min(seen_at) AS earliest FROM source GROUP BY id) touched USING (id)
      WHERE valid_to IS NULL OR valid_to > earliest
      UNION ALL
      SELECT {{columns}}, NULL, NULL FROM source) everything
ORDER BY id, seen_at, stored
