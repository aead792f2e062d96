SET LOCAL max_parallel_workers_per_gather = 4;
SET LOCAL min_parallel_table_scan_size = '1MB';
SET LOCAL parallel_leader_participation = off;
