SELECT count(*), sum(hash_record_extended(ROW({{columns}}), 0)), (SELECT count(*) FROM target_history) FROM target;
