{{join_method}}
SELECT {{parts/change-row}}
FROM (SELECT * FROM target
      WHERE valid_from > '2020-06-01' AND valid_from <= '2021-06-01' AND (valid_to IS NULL OR valid_to > '2021-06-01')) s
FULL JOIN (SELECT * FROM target
           WHERE valid_from <= '2020-06-01' AND valid_to > '2020-06-01' AND valid_to <= '2021-06-01') t USING (id)
WHERE s.id IS NULL OR t.id IS NULL OR {{parts/differs}};
