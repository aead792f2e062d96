UPDATE :target t SET :close
WHERE is_current AND NOT EXISTS (SELECT FROM source s WHERE s.id = t.id AND (:s_data) IS NOT DISTINCT FROM (:t_data));
INSERT INTO :target
SELECT id, :s_data, now(), NULL, true, :round FROM source s
WHERE NOT EXISTS (SELECT FROM :target t WHERE t.id = s.id AND t.is_current);
