-- Every version with its period.
SELECT count(*), sum(hash_record_extended(ROW({{columns}}, valid_from, valid_to, is_current), 0)) FROM target;
