{{parts/parallel}}
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_nestloop = off;
