-- snapshot_column: an archive of snapshots gives the history and the log of one run for each.
\set topic backfill
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- 30 days of 500 rows, in no order. Each day two keys change, and every tenth day one vanishes.
CREATE TABLE archive AS
SELECT id, CASE WHEN id <= 2 * day THEN 'new' ELSE 'old' END AS v, jan(day)::date AS day
FROM generate_series(1, 500) id, generate_series(1, 30) day WHERE id <= 500 - day / 10 ORDER BY md5(id || '-' || day);
CALL new_history_table('at_once');
CALL new_history_table('in_order');
CALL load('at_once', 'archive', snapshot_column => 'day', dry_run => true);
CALL load('at_once', 'archive', snapshot_column => 'day', label => 'archive');
SELECT count(*) FROM generate_series(1, 30) day,
    merge('in_order', format('SELECT id, v FROM archive WHERE day = jan(%s)', day), effective_at => jan(day), label => 'archive');
CREATE VIEW log AS SELECT target::text, (run_id, effective_at, inserted, updated, expired, unchanged, label)::text AS entry FROM runs;
SELECT count(*), same_rows('TABLE at_once', 'TABLE in_order'),
    same_rows($$SELECT entry FROM log WHERE target = 'at_once'$$, $$SELECT entry FROM log WHERE target = 'in_order'$$) FROM at_once;

-- Its runs are runs like any other.
SELECT run_id, action, key FROM changes('at_once', 10) ORDER BY key;
SELECT undo('at_once', 16), undo('in_order', 16), same_rows('TABLE at_once', 'TABLE in_order');

-- merge gives each snapshot's rows, and run_id names the first. It goes on from what the table holds.
CREATE FUNCTION days(VARIADIC lists text[]) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format('SELECT *, jan(%s) AS day FROM (%s) p', split_part(list, ':', 1), pairs(split_part(list, ':', 2))), ' UNION ALL ')
    FROM unnest(lists) list);
CREATE TABLE t (sk serial PRIMARY KEY, id int, v text CHECK (v <> 'bad'));
SELECT register('t', key => '{id}');
CALL load('t', pairs('1a 2a'), effective_at => jan(1));
SELECT run_id, action, key, old_row->>'v', new_row->>'v'
FROM merge('t', days('4: 1a 2a', '2: 1b 2a', '3: 1b'), snapshot_column => 'DAY', run_id => 10) ORDER BY 1, 3;
SELECT spans('t'), (SELECT max(sk) FROM t);

-- All go in or none, and the error names the snapshot.
SELECT refused('21000', $$CALL load('t', days('5: 1x', '6: 1y 1z'), snapshot_column => 'day')$$);
SELECT refused('22000', $$CALL load('t', days('5: 1x 2x', '6: 1y'), snapshot_column => 'day', max_missing => 0.1)$$);
SELECT refused('22023', $$CALL load('t', days('3: 1x', '6: 1y'), snapshot_column => 'day')$$);
SELECT refused_quietly('23514', $$CALL load('t', days('5: 1x', '6: 1bad'), snapshot_column => 'day')$$);
SELECT refused('22023', $$CALL load('t', 'SELECT 1 AS id, ''a'' AS v, NULL::date AS day', snapshot_column => 'day')$$);
SELECT refused('22023', $$CALL load('t', 'SELECT 1 AS id, ''a'' AS v, date ''3000-01-01'' AS day', snapshot_column => 'day')$$);
SELECT refused('42703', $$CALL load('t', pairs('1a'), snapshot_column => 'day')$$);
SELECT refused('22023', $$CALL load('t', 'SELECT 1 AS id, ''a'' AS v, 5 AS day', snapshot_column => 'day')$$);
SELECT refused('22023', $$CALL load('t', days('5: 1x'), snapshot_column => 'day', effective_at => jan(5))$$);
SELECT refused('22023', $$CALL load('t', days('5: 1x'), snapshot_column => 'day', restate => true, effective_until => jan(9))$$);
SELECT max(run_id) FROM runs WHERE target = 't'::regclass;

-- An archive with no rows has no snapshots, and expires nothing.
CALL load('t', 'SELECT * FROM archive WHERE false', snapshot_column => 'day');
SELECT count(*) FROM t WHERE is_current;

-- With restate the snapshots may lie before, between and after the runs so far.
CALL new_history_table('late');
CALL load('late', days('3: 1c', '7: 1g'), snapshot_column => 'day');
CALL load('late', days('9: 1g 2i', '1: 1a 2a', '5: 1c 2e', '4: 1d'), snapshot_column => 'day', restate => true, dry_run => true);
CALL load('late', days('9: 1g 2i', '1: 1a 2a', '5: 1c 2e', '4: 1d'), snapshot_column => 'day', restate => true);
SELECT spans('late');

-- Batches, a scope, repeated keys, and text for the time.
CALL new_history_table('o');
CALL load('o', rows => '[{"id": 1, "v": "a", "day": "2024-01-01"}, {"id": 2, "v": "a", "day": "2024-01-02"}, {"id": 1, "day": "2024-01-03"}]', snapshot_column => 'day');
CALL load('o', days('4: 2b 2c 3a', '5: 3a'), snapshot_column => 'day', scope => 'id > 1', duplicates => 'last');
SELECT spans('o');

-- A plain table ends as the last snapshot.
CREATE TABLE plain (id int PRIMARY KEY, v text);
SELECT register('plain', history => false);
CALL load('plain', days('2: 1b 3b', '1: 1a 2a'), snapshot_column => 'day', missing => 'delete');
SELECT rows_of('plain');

-- A date is the table's date, wherever the session is.
CREATE TABLE ny (id int, v text, since date, until date);
SELECT register('ny', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', time_zone => 'America/New_York');
CALL load('ny', 'SELECT * FROM archive WHERE id = 4', snapshot_column => 'day');
SELECT rows_of('ny');

-- Partitions, and a column that the archive adds.
CREATE TABLE parted (id int, valid_from timestamptz, valid_to timestamptz) PARTITION BY RANGE (valid_to);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('2024-01-15');
CREATE TABLE rest PARTITION OF parted DEFAULT;
SELECT register('parted', key => '{id}', valid_from_column => 'valid_from', valid_to_column => 'valid_to');
CALL load('parted', 'archive', snapshot_column => 'day', extra_columns => 'add');
SELECT columns_of('parted'), (SELECT count(*) FROM early), (SELECT count(*) FROM rest);

\i :root/sql/support/teardown.psql
