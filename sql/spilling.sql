-- Runs larger than maintenance_work_mem give what they give in memory.
\set topic spilling
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE before AS SELECT g AS id, md5(g::text) AS v, 1 AS at FROM generate_series(1, 30000) g;
INSERT INTO before VALUES (NULL, 'null key', 1);
-- Of 30,000 keys 3,000 go, 3,000 change and 3,000 are stale; 2,000 are new.
CREATE TABLE after AS
SELECT id, CASE WHEN id % 10 IN (1, 2) THEN 'changed' ELSE v END AS v, CASE id % 10 WHEN 1 THEN 2 WHEN 2 THEN 0 ELSE 1 END AS at
FROM before WHERE id % 10 > 0 OR id IS NULL
UNION ALL SELECT g, 'new', 1 FROM generate_series(30001, 32000) g;
CREATE TABLE t (LIKE before);
SELECT register('t', key => '{id}', order_column => 'at');

SET maintenance_work_mem = '1MB';
SET work_mem = '64kB';
CALL load('t', 'before', effective_at => jan(1));
CREATE TABLE first_state AS TABLE t;

-- The premise: this run does need temporary files, and a limit on them leaves the table as it was.
SET temp_file_limit = 0;
SELECT refused_quietly('53400', $$CALL load('t', 'after')$$);
SET maintenance_work_mem = '256MB';
RESET work_mem;
CALL load('t', 'after', dry_run => true);
RESET temp_file_limit;
CREATE TABLE in_memory AS SELECT * FROM merge('t', 'after', dry_run => true);
SET maintenance_work_mem = '1MB';
SET work_mem = '64kB';

-- Duplicates are found however far apart they are read.
SELECT refused('21000', $$CALL load('t', 'TABLE after UNION ALL SELECT 3, ''twin'', 5')$$);
CALL load('t', $$SELECT id, 'first' AS v, at FROM after UNION ALL TABLE after$$, duplicates => 'last', dry_run => true);
SELECT refused('22000', $$CALL load('t', 'SELECT * FROM after WHERE id < 14000')$$);
CALL load('t', 'after', scope => 'id <= 1000', delete_when => 'id % 10 = 3', missing => 'expire', dry_run => true);

CREATE TABLE spilled AS SELECT * FROM merge('t', 'after', effective_at => jan(2));
RESET work_mem;
SELECT action, count(*) FROM spilled GROUP BY 1 ORDER BY 1;
SELECT same_rows('TABLE in_memory', 'TABLE spilled'), same_rows('TABLE spilled', $$SELECT * FROM changes('t', 2)$$);
SELECT count(*) FROM verify('t');
SELECT undo('t', 2);
SELECT same_rows('TABLE first_state', 'TABLE t');

-- Keys with no hash function, wide values, and a value larger than the whole budget.
CREATE TABLE unhashed (k money, v text);
SELECT register('unhashed', key => '{k}', history => false);
CALL load('unhashed', 'SELECT id AS k, v FROM before');
CALL load('unhashed', 'SELECT id AS k, v FROM after', missing => 'delete');
SELECT same_rows('TABLE unhashed', 'SELECT id::money, v FROM after');
CALL new_history_table('wide');
CALL load('wide', $$SELECT g AS id, repeat(md5(g::text), CASE g WHEN 1 THEN 100000 ELSE 1000 END) AS v FROM generate_series(1, 100) g$$);
CALL load('wide', $$SELECT id, v || repeat('!', id % 2) AS v FROM wide$$);
SELECT count(*), sum(length(v)) FROM wide WHERE is_current;

-- Events, shuffled, in two batches.
CREATE TABLE feed (id int, v text, at timestamptz);
SELECT register('feed', key => '{id}', order_column => 'at', event_time => true);
CREATE VIEW events AS SELECT id % 7 AS id, v, jan(1) + id * interval '1 s' AS at FROM before WHERE id > 0 ORDER BY v;
CALL load('feed', $$SELECT * FROM events WHERE v < '8'$$);
CALL load('feed', 'events');
SELECT same_rows('SELECT id, v, valid_from, valid_to FROM feed', 'SELECT *, lead(at) OVER (PARTITION BY id ORDER BY at) FROM events');

-- An archive whose snapshots each outgrow memory, with some large rows, gives what a run for each snapshot gives.
CREATE TABLE archive AS
SELECT jan(day) AS day, id, repeat(v, CASE WHEN id % 3000 = 0 THEN 1000 ELSE 1 END) || (id % 10 + day) / 10 AS v
FROM generate_series(1, 4) day, before WHERE id IS NULL OR id % 50 <> day ORDER BY day, v;
CREATE VIEW uncompressed AS SELECT day, id, v || '' AS v FROM archive;
CALL new_history_table('at_once');
CALL new_history_table('by_day');
SELECT refused('21000', $$CALL load('at_once', 'TABLE archive UNION ALL SELECT * FROM archive WHERE id = 7 AND day = jan(3)',
                                    snapshot_column => 'day')$$);
CALL load('at_once', 'uncompressed', snapshot_column => 'day');
SELECT count(*) FROM generate_series(1, 4) day,
    merge('by_day', 'SELECT id, v FROM archive WHERE day = $1::timestamptz', params => ARRAY[jan(day)::text], effective_at => jan(day));
SELECT same_rows('TABLE at_once', 'TABLE by_day');

SELECT count(*) FROM pg_ls_tmpdir() WHERE starts_with(name, 'pgsql_tmp' || pg_backend_pid() || '.');

\i :root/sql/support/teardown.psql
