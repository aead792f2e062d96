-- Sorts the source and reads the target by its index. Workers would only add the cost of passing rows on.
SET LOCAL max_parallel_workers_per_gather = 0;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_nestloop = off;
