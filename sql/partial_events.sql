-- Events that leave values out, or change nothing, and undoing and rereading runs of events.
\set topic partial_events
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (id int, v text, w text DEFAULT 'default', at timestamptz, file text);
SELECT register('t', key => '{id}', order_column => 'at', event_time => true, untracked => '{at, file}');

-- The events of a list such as '1a@10 1?@20 1-@30': '?' is the marker and '-' a delete.
CREATE FUNCTION events(list text, file text DEFAULT 'first') RETURNS text LANGUAGE sql
RETURN format($$SELECT m[1]::int AS id, nullif(m[2], '') AS v, jan(m[3]::int) AS at, %L AS file
    FROM regexp_matches(%L, '(\d+)([^@\s]*)@(\d+)', 'g') m$$, file, list);
CREATE FUNCTION send(list text, target regclass DEFAULT 't') RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(action, ' ' ORDER BY action) FROM merge(target, events(list), skip_value => '?', delete_when => $$v = '-'$$));

-- An event that changes nothing makes no version, until a late one comes before it.
CALL load('t', events('1a@10 1a@20 1b@30'));
SELECT spans('t');
SELECT send('1q@15');
SELECT spans('t');

-- A late event that equals the next one takes its place, and one that equals the previous changes nothing.
SELECT send('1b@25'), send('1a@12'), send('1a@5');
SELECT spans('t', 'v, at = valid_from');

-- A replay with a new ingestion time is unchanged, for an idle event too. Another value at its time is not.
CALL load('t', events('1q@15 1a@12 1b@30', 'second'));
SELECT DISTINCT file FROM t;
SELECT refused('21000', $$SELECT send('1x@12')$$);
SELECT refused('21000', $$SELECT send('1-@30')$$);

-- The marker keeps the previous event's value, also in reverse. NULL clears, and after a delete nothing is kept.
SELECT send('2large@1 2?@2 2@3 2?@4 2b@5 2-@6 2?@7');
SELECT send(e) FROM unnest('{3?@7, 3-@6, 3b@5, 3?@4, 3@3, 3?@2, 3large@1}'::text[]) e;
SELECT spans('t') OFFSET 1;

-- A late value carries forward into the events that left it out, and no further.
TRUNCATE t;
CALL load('t', rows => '[{"id": 1, "at": "2024-01-01", "v": "a"}, {"id": 1, "at": "2024-01-05", "v": "b"},
    {"id": 1, "at": "2024-01-07", "v": "c"}, {"id": 1, "at": "2024-01-09", "w": "z"}]');
CREATE TABLE before_late AS TABLE t;
SELECT max(run_id) AS early FROM runs \gset
CALL load('t', $$SELECT 1 AS id, jan(3) AS at, NULL AS v, 'late' AS w$$, skip_nulls => true, dry_run => true);
CALL load('t', $$SELECT 1 AS id, jan(3) AS at, NULL AS v, 'late' AS w$$, skip_nulls => true);
SELECT spans('t', 'v, w');

-- The table can be read as it stood, and the run undone. Its event is then forgotten.
SELECT same_rows('TABLE before_late', format('SELECT * FROM known_at_run(NULL::t, %s)', :early));
SELECT undo('t', :early + 1);
SELECT same_rows('TABLE before_late', 'TABLE t');
SELECT send('1other@3');
SELECT refused('55000', $$SELECT * FROM changes('t', 1)$$);
SELECT refused('55000', $$SELECT * FROM t WHERE as_of_run(t, 1)$$);

-- undo forgets idle events and deletes too.
SELECT send('2a@1');
SELECT send('2a@5 3-@5');
SELECT undo('t', max(run_id)) FROM runs;
SELECT send('2b@3 3a@1');
SELECT spans('t') OFFSET 1;

-- Idle events outlive prune where they can still matter, and go with erase.
SELECT send('4a@1 4b@10 4b@20');
SELECT prune('t', jan(10)) > 0;
SELECT send('4c@15');
SELECT v, valid_from, valid_to FROM t WHERE id = 4 ORDER BY 2;
SELECT erase('t', '{"id": 4}');
SELECT count(*) FROM t_events WHERE id = 4;
SELECT count(*) FROM verify('t');

-- An event that becomes idle still has its own untracked value for the next one.
SELECT send('5a@15');
CALL load('t', rows => '[{"id": 5, "v": "a", "file": "late", "at": "2024-01-13"}, {"id": 5, "v": "b", "at": "2024-01-17"}]');
SELECT v, file FROM t WHERE id = 5 ORDER BY at;

-- With its time tracked, every event makes a version. Surrogate keys stay when a late value carries forward.
CREATE TABLE dim (sk serial PRIMARY KEY, id int, v text, at timestamptz, file text);
CREATE TABLE fact (sk int REFERENCES dim);
SELECT register('dim', key => '{id}', order_column => 'at', event_time => true);
SELECT send(e, 'dim') FROM unnest('{1a@1, 1?@5, 1?@7}'::text[]) e;
INSERT INTO fact SELECT sk FROM dim;
SELECT send('1b@3', 'dim');
SELECT spans('dim', 'sk, v');

-- A referenced version stays too where a late event makes its own event idle.
CREATE TABLE quiet (sk serial PRIMARY KEY, id int, v text, at timestamptz, file text);
CREATE TABLE quiet_fact (sk int REFERENCES quiet ON DELETE CASCADE);
SELECT register('quiet', key => '{id}', order_column => 'at', event_time => true, untracked => '{at}');
SELECT send(e, 'quiet') FROM unnest('{1a@1, 1b@5}'::text[]) e;
INSERT INTO quiet_fact SELECT sk FROM quiet;
SELECT send('1b@3', 'quiet');
SELECT spans('quiet', 'sk, v'), (SELECT count(*) FROM quiet_fact);

-- What depends on the order of arrival is refused.
SELECT refused('22023', format($$CALL load('t', events('1a@30'), %s)$$, option))
FROM unnest(ARRAY[$$keys => 'new'$$, 'restate => true, effective_at => jan(1)', $$snapshot_column => 'at'$$]) option;
CREATE TABLE other (id int, v text, at timestamptz, flag boolean);
SELECT refused('22023', format($$SELECT register('other', key => '{id}', order_column => 'at', event_time => true, %s)$$, option))
FROM unnest(ARRAY[$$dated_by => 'at'$$, $$tombstone_column => 'flag'$$, $$inferred_column => 'flag'$$, $$overwrite_all => '{v}'$$]) option;

-- A dry run draws no volatile default, and does not take its absence for a NULL that a domain forbids.
CREATE SEQUENCE tickets;
CREATE DOMAIN ticket AS bigint NOT NULL DEFAULT nextval('tickets');
CREATE TABLE ticketed (id int, at timestamptz, v text, ticket ticket);
SELECT register('ticketed', key => '{id}', event_time => true, order_column => 'at');
CALL load('ticketed', $$SELECT 1 AS id, jan(5) AS at, 'a' AS v$$);
CALL load('ticketed', $$SELECT id, jan(2) AS at, 'b' AS v FROM generate_series(1, 2) id$$, dry_run => true);
SELECT last_value FROM tickets;

\i :root/sql/support/teardown.psql
