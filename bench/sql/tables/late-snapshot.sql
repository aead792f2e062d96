-- The next snapshot was loaded first. It has half of the source's updates, and about as many of its own.
CALL merge_history.load('target', $$
    SELECT {{values}}
    FROM (SELECT n, (abs(hashint8(n) % 10000) BETWEEN {{updated}} / 2 AND {{updated}} * 3 / 2)::int AS r
          FROM generate_series(1, {{keys}}::bigint) n) keys
$$, effective_at => {{until}});
