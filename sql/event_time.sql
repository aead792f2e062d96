-- Event time: the history depends on the set of events alone.
\set topic event_time
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (id int, v text, at timestamptz);
SELECT register('t', key => '{id}', order_column => 'at', event_time => true);
SELECT indexes_of('t');

-- The events of a list such as '1a@1 1-@6': key, value or - for a delete, and day.
CREATE FUNCTION events(list text) RETURNS text LANGUAGE sql
RETURN format($$SELECT m[1]::int AS id, m[2] AS v, jan(m[3]::int) AS at FROM regexp_matches(%L, '(\d+)(\S+)@(\d+)', 'g') m$$, list);
CREATE FUNCTION feed(list text, dry_run boolean DEFAULT false) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(concat_ws(' ', action, key->'id', old_row->>'v', '>', new_row->>'v'), ', '
        ORDER BY key, new_row->>'at', old_row->>'at')
    FROM merge('t', events(list), delete_when => $q$v = '-'$q$, dry_run => dry_run)
$$;
CREATE VIEW history AS SELECT string_agg(format('%s%s[%s,%s)%s', id, v, extract(day FROM valid_from), extract(day FROM valid_to),
    CASE WHEN is_current THEN '*' END), ' ' ORDER BY id, valid_from) FROM t;

-- One batch. The dry run tells the same, and a replay changes nothing.
SELECT feed('1a@1 2p@2 1-@6 2r@6 2q@5 1b@5', dry_run => true);
TABLE history;
SELECT feed('1a@1 2p@2 1-@6 2r@6 2q@5 1b@5');
TABLE history;
CREATE TABLE before AS SELECT ctid AS place, * FROM t;
CALL load('t', events('1a@1 2p@2 1-@6 2r@6 2q@5 1b@5'), delete_when => $$v = '-'$$);
SELECT same_rows('TABLE before', 'SELECT ctid, * FROM t');
SELECT day, (SELECT array_agg(id || v ORDER BY id) FROM t WHERE as_of(t, jan(day))) FROM unnest('{1,5,6}'::int[]) day;

-- One event a run, in each of the 120 orders of five: one history.
CREATE FUNCTION history_after(list text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM erase('t', '{"id": 1}'), erase('t', '{"id": 2}');
    PERFORM feed(event) FROM unnest(list) event;
    RETURN (TABLE history);
END $$;
WITH RECURSIVE orders(list) AS (
    SELECT '{}'::text[]
    UNION ALL SELECT list || event FROM orders, unnest('{1a@1,1a@2,1-@4,1-@5,1b@7}'::text[]) event WHERE event <> ALL (list))
SELECT history_after(list), count(*) FROM orders WHERE cardinality(list) = 5 GROUP BY 1;

-- The actions, one event at a time.
SELECT event, feed(event) FROM unnest('{3-@9, 3a@3, 3b@6, 3c@1, 3-@7, 3-@8, 3d@12, 3e@10, 3-@20, 3-@20, 3b@6}'::text[]) event;
TABLE history;
SELECT sum(stale) FROM runs;
SELECT count(*) FROM verify('t');

-- Two different events at one time, in a batch or across batches. The same event twice is a replay.
SELECT refused('21000', $$SELECT feed('4a@1 4b@1')$$);
SELECT refused('21000', $$SELECT feed('4a@1 4-@1')$$);
SELECT refused('21000', $$SELECT feed('3z@6')$$);
SELECT refused('21000', $$SELECT feed('3-@6')$$);
SELECT refused('21000', $$SELECT feed('3z@9')$$);
CALL load('t', events('4a@1 4a@1'));

-- A tiebreak orders them; the earlier ones are versions of zero length.
CREATE TABLE ties (id int, v text, at timestamptz, lsn int);
SELECT register('ties', key => '{id}', order_column => 'at', tiebreak_column => 'lsn', event_time => true);
\set tie 'SELECT 1 AS id, $1 AS v, jan(1) AS at, $2 AS lsn'
SELECT p, (SELECT action FROM merge('ties', :'tie', params => p, delete_when => $$v = '-'$$))
FROM (VALUES ('{c,30}'::text[]), ('{a,10}'), ('{-,20}'), ('{b,15}'), ('{c,30}')) v(p);
SELECT v, lsn, valid_from, valid_to, is_current, as_of(ties, jan(1)) FROM ties ORDER BY lsn;
SELECT count(*) FROM verify('ties');
SELECT refused('21000', format('CALL load(''ties'', %L, params => ''{z,30}'')', :'tie'));
SELECT refused('22023', format('CALL load(''ties'', %L, params => ''{z,NULL}'')', :'tie'));

-- A delete needs only its key and time.
CALL load('t', 'SELECT 4 AS id, jan(2) AS at', delete_when => 'true');
SELECT refused('22023', $$CALL load('t', 'SELECT 4 AS id, ''a'' AS v, NULL AS at')$$);
SELECT refused('22023', $$CALL load('t', 'SELECT 4 AS id, ''a'' AS v, ''infinity'' AS at')$$);

-- Other layouts: a timestamp in the stored zone into inclusive dates, a surrogate key, a NULL key.
CREATE TABLE daily (sk serial PRIMARY KEY, id int, v text, at timestamp, since date, until date);
SELECT register('daily', key => '{id}', order_column => 'at', event_time => true, valid_from_column => 'since',
    valid_to_column => 'until', open_end => '9999-12-31', end_offset => '1 day', time_zone => 'Asia/Tokyo');
SELECT m.action FROM (VALUES ('{c,2024-01-05 23:00}'::text[]), ('{a,2024-01-01 01:00}'), ('{b,2024-01-05 08:00}')) v(p),
    merge('daily', 'SELECT NULL AS id, $1 AS v, $2 AS at', params => p) m;
SELECT * FROM daily ORDER BY at;

-- What event-time tables refuse.
CREATE TABLE u (id int, v text, at timestamptz, n int, since timestamptz, until timestamptz);
SELECT refused('22023', format($$SELECT register('u', key => '{id}', event_time => true%s)$$, arguments)) FROM (VALUES
    (''), ($$, order_column => 'n'$$), ($$, order_column => 'at', history => false$$),
    ($$, order_column => 'at', overwrite => '{v}'$$), ($$, order_column => 'at', first_valid_from => jan(1)$$),
    ($$, order_column => 'at', valid_from_column => 'since', valid_to_column => 'until', version_column => 'n'$$)) v(arguments);
SELECT refused('55000', $$SELECT register('u', key => '{id}', event_time => true, order_column => 'at', valid_to_column => 'until')$$);
SELECT refused('22023', format($$CALL load('t', events('5a@1'), %s)$$, argument)) FROM (VALUES
    ('effective_at => now()'), ($$duplicates => 'last'$$), ($$missing => 'expire'$$)) v(argument);
SELECT refused('55000', $$SELECT changes('t', 1)$$);
SELECT refused('55000', $$SELECT as_of_run(t, 1) FROM t$$);

-- Rows that a table starts with are events too.
CREATE TABLE started AS SELECT 1 AS id, 'b' AS v, jan(5) AS at UNION ALL SELECT 2, 'x', NULL;
SELECT refused('22023', $$SELECT register('started', key => '{id}', order_column => 'at', event_time => true)$$);
DELETE FROM started WHERE at IS NULL;
SELECT register('started', key => '{id}', order_column => 'at', event_time => true);
CALL load('started', events('1c@7 1a@2 1b@5'));
SELECT rows_of('started');

-- Local times in the hour that the clocks skip keep their order.
CREATE TABLE skipped (id int, at timestamp);
SELECT register('skipped', key => '{id}', order_column => 'at', event_time => true, time_zone => 'Europe/Berlin');
SELECT count(*) FROM unnest('{03:10,02:30,01:50,02:10}'::text[]) clock,
    merge('skipped', 'SELECT 1 AS id, $1 AS at', params => ARRAY['2024-03-31 ' || clock]);
SELECT at, valid_from, valid_to FROM skipped ORDER BY at;

\i :root/sql/support/teardown.psql
