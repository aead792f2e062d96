\set s_data 's.name, s.email, s.city, s.country, s.status, s.balance, s.score, s.born, s.seen_at'
\set t_data 't.name, t.email, t.city, t.country, t.status, t.balance, t.score, t.born, t.seen_at'
\set close 'valid_to = now(), is_current = false, closed_run_id = ' :round
\set cpu_ms 'split_part(pg_read_file(''/proc/self/schedstat''), '' '', 1)::float8 / 1e6'

\if :traced
    SELECT pg_backend_pid() AS pid \gset
    \setenv BACKEND :pid
    \! strace -qq -s 0 -e trace=sendto,recvfrom -o "$TRACE" -p "$BACKEND" & sleep 1
\endif

SELECT clock_timestamp() AS started, :cpu_ms AS cpu_before \gset
BEGIN;
\i :script
COMMIT;
INSERT INTO timings
SELECT :'contender', 1000 * extract(epoch FROM clock_timestamp() - :'started'), :cpu_ms - :cpu_before WHERE NOT :'traced';
