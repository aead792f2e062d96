TRUNCATE source;
INSERT INTO source SELECT * FROM snapshot(:round);
VACUUM (FREEZE, ANALYZE) source, by_load, by_two_joins, by_full_join, by_update_insert;
