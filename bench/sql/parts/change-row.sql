CASE WHEN t.id IS NULL THEN 'inserted' WHEN s.id IS NULL THEN 'expired' ELSE 'updated' END AS action,
jsonb_build_object('id', id) AS key,
CASE WHEN s.id = t.id THEN array_remove(ARRAY[{{changed_names}}], NULL) END AS changed,
CASE WHEN t.id IS NOT NULL THEN to_jsonb(ROW({{t.columns}})::source) END AS old_row,
CASE WHEN s.id IS NOT NULL THEN to_jsonb(ROW({{s.columns}})::source) END AS new_row
