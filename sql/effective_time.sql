-- When a run's changes take effect: effective_at, the clock, and versions of zero length.
\set topic effective_time
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- A backfill: key 2 ends in February.
CALL new_history_table('t');
CALL load('t', pairs('1a 2b'), effective_at => '2024-01-31');
CALL load('t', pairs('1a'), effective_at => '2024-02-29');
SELECT rows_of('t');

-- Not before the previous run, even one that changed nothing, and not far ahead.
CALL load('t', pairs('1a'), effective_at => '2024-03-31');
SELECT refused('22023', $$CALL load('t', pairs('1a 3c'), effective_at => '2024-03-30')$$);
SELECT refused('22023', $$CALL load('t', pairs('1b'), effective_at => '2999-01-01')$$);
SELECT refused('22023', $$CALL load('t', pairs('1b'), effective_at => 'infinity')$$);
SELECT refused_quietly('22023', $$CALL load('t', pairs('1b'), effective_at => now() + '25 hours')$$);
CALL new_history_table('fresh');
SELECT refused('22023', $$CALL load('fresh', pairs('1a'), effective_at => '-infinity')$$);

-- Two runs at one instant: the version between them is kept, and as_of never shows it.
CALL load('t', pairs('1b'), effective_at => '2024-04-01');
CALL load('t', pairs('1c'), effective_at => '2024-04-01');
SELECT rows_of('t');
SELECT at, (SELECT array_agg(v) FROM t WHERE as_of(t, at))
FROM unnest('{2024-03-31 23:59:59.999999, 2024-04-01}'::timestamptz[]) at;
SELECT v FROM t WHERE as_of_run(t, 4);
SELECT count(*) FROM verify('t');

-- The default is never before the previous run's, here one dated ahead. An undone run does not count.
CALL load('t', pairs('1d'), effective_at => now() + '23 hours');
CALL load('t', pairs('1e'));
SELECT v, valid_from = valid_to FROM t WHERE v = 'd';
SELECT undo('t', 6);
CALL load('t', pairs('1f'), effective_at => '2024-05-01');

-- The default is the clock, not the start of the transaction, and one instant for the whole run.
BEGIN;
CALL load('fresh', pairs('1a 2a'));
CALL load('fresh', pairs('1b 2b'));
SELECT count(DISTINCT valid_from), bool_and(valid_from > now()), bool_and(valid_to > valid_from) FROM fresh;
SELECT bool_and(f.valid_from = r.effective_at) FROM fresh f JOIN runs r USING (run_id) WHERE target = 'fresh'::regclass;
COMMIT;

-- Not before the start of a version that it would close; versions that it leaves alone do not matter.
CREATE TABLE adopted (id int, v text, since timestamptz, until timestamptz);
INSERT INTO adopted VALUES (1, 'a', jan(1), NULL), (2, 'b', jan(9), NULL), (3, 'c', jan(1), jan(20));
SELECT register('adopted', key => '{id}', valid_from_column => 'since', valid_to_column => 'until');
SELECT refused('22023', $$CALL load('adopted', pairs('1a 2x'), effective_at => jan(5))$$);
SELECT refused('22023', $$CALL load('adopted', pairs('1a'), effective_at => jan(5))$$);
SELECT refused('22023', $$CALL load('adopted', pairs('1a'), effective_at => jan(5), dry_run => true)$$);
CALL load('adopted', pairs('1x 2b'), effective_at => jan(5));

-- A key that returns cannot start before its adopted last version ended.
SELECT refused('22023', $$CALL load('adopted', pairs('1x 2b 3c'), effective_at => jan(10))$$);
SELECT count(*) FROM verify('adopted');

\i :root/sql/support/teardown.psql
