-- What was known when, the difference between two moments, periods as ranges, and the logs.
\set topic known_at
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('t');
SELECT clock_timestamp() AS before_all \gset
CALL load('t', pairs('1a 2a 3a'), effective_at => jan(1), label => 'monday.csv');
CALL load('t', pairs('1b 2a 4b'), effective_at => jan(5));
SELECT clock_timestamp() AS before_correction \gset
CALL load('t', pairs('1x 3a'), restate => true, effective_at => jan(3), effective_until => jan(7), label => $$ticket '7'$$);
CALL load('t', pairs('1b 2c 4b'), effective_at => jan(9));

-- All versions, with the ends that they had then.
SELECT run, spans(format('known_at_run(NULL::t, %s)', run)) FROM generate_series(0, 4) run;
SELECT same_rows('TABLE t', 'SELECT * FROM known_at(NULL::t, clock_timestamp())'), same_rows('TABLE t', 'SELECT * FROM known_at_run(NULL::t, 99)'),
    (SELECT count(*) FROM known_at(NULL::t, :'before_all'));

-- What did we believe, before the correction, about the 4th? One key may be picked.
SELECT id, v FROM known_at(NULL::t, :'before_correction') k WHERE as_of(k, jan(4)) ORDER BY id;
SELECT id, v FROM t WHERE as_of(t, jan(4)) ORDER BY id;
SELECT * FROM known_at(NULL::t, :'before_correction', '{"id": 3}');
SELECT count(*) FROM known_at_run(NULL::t, 2, key => '{"id": 99}');

-- The net difference, a row for each key that differs.
SELECT * FROM changes_between('t', jan(1), jan(9)) ORDER BY key;
SELECT action, key FROM changes_between('t', '-infinity', jan(1)) ORDER BY key;
SELECT count(*) FROM changes_between('t', jan(3), jan(3));
SELECT refused('22023', $$SELECT * FROM changes_between('t', jan(2), jan(1))$$);
SELECT refused('22023', $$SELECT * FROM changes_between('t', jan(2), NULL)$$);

-- Undone runs count as never made.
SELECT undo('t', 3);
SELECT same_rows('TABLE t', 'SELECT * FROM known_at_run(NULL::t, 3)');

-- A key that changed and changed back does not differ, whatever its surrogate key. Periods are all that it needs.
CREATE TABLE dim (sk serial, id int, v text, since date, until date);
SELECT register('dim', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', open_end => '9999-12-31',
    end_offset => '1 day', time_zone => 'Asia/Tokyo');
CALL load('dim', $$SELECT * FROM (VALUES (1, 'p', date '2024-01-01'), (1, 'q', '2024-01-03'), (1, 'p', '2024-01-08')) v(id, v, day)$$, snapshot_column => 'day');
SELECT count(*) FROM changes_between('dim', jan(1), jan(9));
SELECT action, changed FROM changes_between('dim', jan(1), jan(4));
SELECT refused('55000', $$SELECT * FROM known_at_run(NULL::dim, 1)$$);

-- period joins two histories, whatever their layouts.
SELECT dim.v, t.v, period(dim) * period(t) FROM dim JOIN t ON t.id = dim.id AND period(dim) && period(t) ORDER BY 3;
CREATE VIEW recent AS SELECT v, since, until FROM dim WHERE since > '2024-01-05';
SELECT period(recent) FROM recent;
SELECT period(t) IS NULL FROM dim LEFT JOIN t ON false LIMIT 1;

CREATE TABLE flagged (id int, live boolean);
CREATE TABLE stranger (id int);
SELECT register('flagged', key => '{id}', current_column => 'live');
SELECT refused('55000', $$SELECT period(ROW(1, true)::flagged)$$);
SELECT refused('55000', $$SELECT * FROM changes_between('flagged', jan(1), jan(2))$$);
SELECT refused('55000', $$SELECT * FROM known_at(NULL::stranger, now())$$);
SELECT refused('55000', $$SELECT * FROM known_at(NULL::int, now())$$);
SELECT refused('22023', $$SELECT * FROM known_at(NULL::t, NULL)$$);
SELECT refused('42703', $$SELECT * FROM known_at_run(NULL::t, 1, '{"v": "a"}')$$);

-- Rows from before the first run were always known, and overwritten values show their latest state.
CREATE TABLE old (id int, v text, seen int);
INSERT INTO old VALUES (1, 'a', 0);
SELECT register('old', key => '{id}', overwrite => '{seen}', first_valid_from => jan(1));
CALL load('old', $$SELECT 1 AS id, 'a' AS v, 1 AS seen$$, effective_at => jan(2));
CALL load('old', $$SELECT 1 AS id, 'b' AS v, 2 AS seen$$, effective_at => jan(3));
SELECT spans($$known_at(NULL::old, '-infinity')$$, 'v, seen');

-- It only reads, and sees what the transaction has done.
BEGIN;
CALL load('t', pairs('1z'), missing => 'keep', effective_at => jan(10));
SET TRANSACTION READ ONLY;
SELECT spans($$known_at(NULL::t, 'infinity', '{"id": 1}')$$);
ROLLBACK;

-- The logs say who did what, and hold no key values.
CREATE ROLE regress_mh_user;
CREATE ROLE regress_mh_owner ROLE regress_mh_user;
ALTER TABLE t OWNER TO regress_mh_owner;
SET SESSION AUTHORIZATION regress_mh_user;
SET ROLE regress_mh_owner;
CALL load('t', pairs('1c'), missing => 'keep', effective_at => jan(10));
SELECT undo('t', 5), erase('t', '{"id": 1}'), prune('t', jan(5));
RESET SESSION AUTHORIZATION;
SELECT run_id, label, effective_until, undone_at > started_at FROM runs WHERE target = 't'::regclass ORDER BY 1;
SELECT run_by, login, undone_by FROM runs WHERE target = 't'::regclass AND run_id = 5;
SELECT target, action, versions, nullif(run_by, current_user), nullif(login, current_user) FROM repairs ORDER BY at;
SELECT columns_of('repairs');
SELECT unregister('t');
SELECT count(*) FROM repair_log;

\i :root/sql/support/teardown.psql
