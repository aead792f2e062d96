SELECT count(*), sum(hash_record_extended(ROW({{columns}}, is_current, is_deleted), 0)) FROM target;
