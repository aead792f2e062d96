-- Groups equal rows by hash, which spares it the sort of the archive.
{{parts/snapshot-days}}
SET LOCAL enable_sort = off;
SET LOCAL hash_mem_multiplier = 8;
WITH pieces AS (SELECT {{columns}}, tstzrange(taken_at, next) AS period FROM source JOIN days USING (taken_at))
{{parts/insert-periods}};
