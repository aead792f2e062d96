WITH diff AS (SELECT true AS in_source, * FROM {{source}} s), {{parts/restate-diff}};
