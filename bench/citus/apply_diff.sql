ANALYZE diff;
UPDATE :target t SET :close FROM diff d WHERE d.id = t.id AND t.is_current;
INSERT INTO :target SELECT id, :s_data, now(), NULL, true, :round FROM diff s WHERE in_source;
TRUNCATE diff;
