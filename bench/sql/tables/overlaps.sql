-- Something for verify to find.
UPDATE target SET valid_to = valid_to + interval '1 day' WHERE NOT is_current AND id % 100 = 0;
