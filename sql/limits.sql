-- Very many columns, very long keys, very large values and a source of one key.
\set topic limits
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE FUNCTION list(pattern text, n int) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format(pattern, g), ', ') FROM generate_series(1, n) g);
CREATE PROCEDURE new_table(name text, columns int) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %I (%s)', name, list('c%s smallint', columns));
END $$;

-- 1,600 columns, the five of the history included.
CALL new_table('widest', 1595);
SELECT register('widest', key => '{c1}');
CALL load('widest', 'SELECT ' || list('1 AS c%s', 1595));
SET merge_history.direct_writes = off;
SELECT changed, new_row->'c1594' FROM merge('widest', 'SELECT 2 AS c1595, ' || list('1 AS c%s', 1594), missing => 'keep');
RESET merge_history.direct_writes;
SELECT changed, old_row->'c1595' FROM changes('widest', 2);
SELECT undo('widest', 2), (SELECT count(*) FROM verify('widest'));
SELECT refused('54011', $$CALL load('widest', 'SELECT 1 AS c1, 1 AS more', extra_columns => 'add')$$);
CALL new_table('too_wide', 1600);
SELECT refused('54011', $$SELECT register('too_wide', key => '{c1}')$$);
SELECT register('too_wide', key => '{c1}', history => false);
SET merge_history.direct_writes = off;
CALL load('too_wide', 'SELECT ' || list('1 AS c%s', 1600));
SELECT cardinality(changed) FROM merge('too_wide', 'SELECT ' || list('%1$s AS c%1$s', 1600));
RESET merge_history.direct_writes;

-- A key of 32 columns, with NULLs in many patterns; 33 is more than an index holds.
CALL new_table('long_key', 33);
SELECT refused('54011', $$SELECT register('long_key', key => string_to_array(list('c%s', 33), ', '))$$);
SELECT register('long_key', key => string_to_array(list('c%s', 32), ', '));
SELECT format('SELECT %s, $1 AS c33 FROM generate_series(0, 63) g', list('nullif(g >> %1$s %% 6 & 1, 0) AS c%1$s', 32)) AS source \gset
CALL load('long_key', :'source', params => '{1}');
SET merge_history.find_rows = lookup;
CALL load('long_key', :'source', params => '{2}', missing => 'keep');
RESET merge_history.find_rows;
SELECT sum(erase('long_key', key)) FROM changes('long_key', 2);

-- Names of the greatest length: those of the indexes and the companion must not collide.
SELECT repeat('é', 31) || 'a' AS one, repeat('é', 31) || 'b' AS other \gset
CREATE TABLE :"one" (:"one" int, at date);
CREATE TABLE :"other" (:"one" int, at date);
SELECT register(name::regclass, key => ARRAY[:'one'], order_column => 'at', event_time => true) FROM unnest(ARRAY[:'one', :'other']) name;
SELECT action FROM merge(:'other', format('SELECT 1 AS %I, ''2024-01-01'' AS at', :'one'));

-- A value of 100 MB.
CALL new_history_table('t');
\set huge 'SELECT 1 AS id, repeat(repeat(''x'', 1000), 100000) || $1 AS v'
ALTER TABLE t ALTER v SET STORAGE EXTERNAL;
ALTER TABLE t SET UNLOGGED;
CALL load('t', :'huge', params => '{a}');
CALL load('t', :'huge', params => '{a}');
CALL load('t', :'huge', params => '{b}', dry_run => true);
TRUNCATE t;

-- A key too large for an index is PostgreSQL's error, and a long key is cut short in ours.
CREATE TABLE text_key (k text);
SELECT register('text_key', key => '{k}');
SELECT refused_quietly('54000', $$CALL load('text_key', 'SELECT string_agg(md5(g::text), '''') AS k FROM generate_series(1, 999) g')$$);
SELECT length(refused('21000', $$CALL load('text_key', 'SELECT repeat(''x'', 99999) AS k FROM generate_series(1, 2)')$$)) < 1000;

-- Every row has the same key, and there are more of them than fit in memory.
SET maintenance_work_mem = '1MB';
SELECT refused('21000', $$CALL load('t', 'SELECT 1 AS id, g AS v FROM generate_series(1, 200000) g')$$);
SELECT new_row FROM merge('t', 'SELECT 1 AS id, g AS v FROM generate_series(1, 200000) g', duplicates => 'last');

-- One key with a long history: undo brings back versions that none of those which it deletes was made from.
RESET maintenance_work_mem;
CREATE FUNCTION archive(since timestamptz, step interval) RETURNS text LANGUAGE sql
RETURN format('SELECT 1 AS id, g::text AS v, %L::timestamptz + g * %L::interval AS at FROM generate_series(1, 10000) g', since, step);
CREATE TABLE long_lived (id int, v text);
CREATE TABLE long_pointed_at (id int, v text, surrogate serial PRIMARY KEY);
SELECT register(name, key => '{id}') FROM unnest('{long_lived, long_pointed_at}'::regclass[]) name;
CREATE FUNCTION undoes_a_wipe(target regclass) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM merge(target, archive(jan(1), '1 s'), snapshot_column => 'at');
    EXECUTE format('CREATE TABLE %I AS TABLE %s', target || '_before', target);
    PERFORM FROM merge(target, pairs('1x'), restate => true, effective_at => jan(1) + '1 h', effective_until => jan(2));
    PERFORM FROM merge(target, archive(jan(3), '1 s'), snapshot_column => 'at');
    PERFORM undo(target, 10001);
    RETURN same_rows('TABLE ' || target, format('TABLE %I', target || '_before'));
END $$;
SELECT undoes_a_wipe('long_lived'), undoes_a_wipe('long_pointed_at');

-- Every other version has no length. A correction moves those that would lie inside it to its start.
CREATE TABLE long_daily (id int, v text, since date, until date);
SELECT register('long_daily', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', time_zone => 'UTC');
CALL load('long_daily', archive('2000-01-01 00:00+00', '12 h'), snapshot_column => 'at');
CALL load('long_daily', pairs('1x'), restate => true, effective_at => '2000-01-04 00:00+00', effective_until => '2000-01-07 00:00+00');
SELECT v, since, until FROM long_daily WHERE since BETWEEN '2000-01-03' AND '2000-01-07' ORDER BY since, until, v;

-- Prune forgets the idle events of the versions that it deletes, and no others.
CREATE TABLE long_feed (id int, v int, at timestamptz);
SELECT register('long_feed', key => '{id}', order_column => 'at', event_time => true, untracked => '{at}');
CALL load('long_feed', $$SELECT id, g / 4 AS v, jan(1) + g * interval '1 s' AS at FROM generate_series(0, 9999) g, unnest('{1, NULL}'::int[]) id$$);
SELECT prune('long_feed', jan(1) + '6002 s');
SELECT id, count(*), extract(epoch FROM min(at) - jan(1))::int FROM long_feed_events GROUP BY id ORDER BY id;

\i :root/sql/support/teardown.psql
