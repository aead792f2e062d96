-- timestamp and date periods keep the zone that register stored, whatever a caller sets.
\set topic time_zones
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (id int, v text, since timestamp, until timestamp);
SET TimeZone = 'Europe/Berlin';
SELECT register('t', key => '{id}', valid_from_column => 'since', valid_to_column => 'until');
SET TimeZone = 'Europe/Moscow';
CALL load('t', pairs('1a'), effective_at => '2024-01-01 12:00');
SET TimeZone = 'UTC';
CALL load('t', pairs('1b'), effective_at => '2024-01-01 10:00');
SELECT register('t', key => '{id}', valid_from_column => 'since', valid_to_column => 'until');
SELECT time_zone FROM tables;

-- Clocks go forward at 01:00 UTC.
CALL load('t', pairs('1c'), effective_at => '2024-03-31 00:59+00');
CALL load('t', pairs('1d'), effective_at => '2024-03-31 01:00+00');

-- Clocks go back at 01:00 UTC: the later run has the earlier wall time, yet no period may be inverted or overlap.
CALL load('t', pairs('1e 2e'), effective_at => '2024-10-27 00:45+00');
CALL load('t', pairs('1f'), effective_at => '2024-10-27 01:15+00');
CALL load('t', pairs('1f 2f'), effective_at => '2024-10-27 01:20+00');
CALL load('t', pairs('1g 2f'), effective_at => '2024-10-27 02:00+00');
SELECT rows_of('t');
SELECT count(*) FROM verify('t');

SET TimeZone = 'America/Los_Angeles';
SELECT at AT TIME ZONE 'UTC', (SELECT array_agg(v) FROM t WHERE id = 1 AND as_of(t, at))
FROM unnest('{2024-01-01 08:59+00, 2024-01-01 09:00+00, 2024-01-01 10:00+00, 2024-03-31 00:59:59+00,
    2024-03-31 01:00+00, 2024-10-27 01:50+00, 2024-10-27 02:00+00, infinity, -infinity}'::timestamptz[]) at;

-- Date periods: the day is the stored zone's. Two runs on one day leave a version of zero length.
CREATE TABLE daily (id int, v text, since date, until date);
SELECT register('daily', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', time_zone => 'Asia/Tokyo');
CALL load('daily', pairs('1a'), effective_at => '2024-01-01 14:59+00');
CALL load('daily', pairs('1b'), effective_at => '2024-01-01 15:00+00');
CALL load('daily', pairs('1c'), effective_at => '2024-01-02 14:00+00');
SELECT rows_of('daily');
SELECT at AT TIME ZONE 'UTC', (SELECT array_agg(v) FROM daily d WHERE as_of(d, at))
FROM unnest('{2024-01-01 14:59:59+00, 2024-01-01 15:00+00}'::timestamptz[]) at;
SELECT prune('daily', '2024-01-01 14:59:59+00'), prune('daily', '2024-01-01 15:00+00');

-- CET is also an abbreviation of a fixed offset, but as a TimeZone it has summer time.
CREATE TABLE summer (LIKE t);
SELECT register('summer', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', time_zone => 'CET');
CALL load('summer', pairs('1a'), effective_at => '2024-07-01 10:00+00');
SELECT since, as_of(s, '2024-07-01 09:59+00'), as_of(s, '2024-07-01 10:00+00') FROM summer s;

-- A zone given as an offset means what it means to SET TimeZone.
CREATE TABLE shifted (LIKE t);
SET TIME ZONE INTERVAL '+03:00' HOUR TO MINUTE;
SELECT register('shifted', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', first_valid_from => jan(1));
SET TimeZone = 'UTC';
CALL load('shifted', pairs('1a'));
SELECT since, as_of(s, jan(1) - '1 second'::interval), as_of(s, jan(1)) FROM shifted s;

-- open_end means the same instant and day under any later TimeZone and DateStyle.
CREATE TABLE ends (id int, v text, since timestamptz, until timestamptz);
SET DateStyle = 'SQL, DMY';
SELECT register('ends', key => '{id}', valid_from_column => 'since', valid_to_column => 'until', open_end => '01/02/9999');
SET DateStyle = 'ISO, MDY';
SET TimeZone = 'Asia/Tokyo';
CALL load('ends', pairs('1a'), effective_at => jan(1));
SET TimeZone = 'UTC';
CALL load('ends', pairs('1b'), effective_at => jan(2));
SELECT rows_of('ends');

-- Periods of whole seconds: rounding must not put a version's start after the next run.
CREATE TABLE coarse (id int, v text, since timestamptz(0), until timestamptz(0));
SELECT register('coarse', key => '{id}', valid_from_column => 'since', valid_to_column => 'until');
CALL load('coarse', pairs('1a'), effective_at => '2024-01-01 10:00:00.6');
CALL load('coarse', pairs('1b'), effective_at => '2024-01-01 10:00:00.7');
SELECT v, since = date_trunc('second', since), until = date_trunc('second', until), as_of(c, '2024-01-01 10:00:00.7')
FROM coarse c ORDER BY v;

-- open_end keeps its day when the periods become dates.
SET TimeZone = 'Asia/Tokyo';
CREATE TABLE retyped (id int, v text);
SELECT register('retyped', key => '{id}', open_end => '9999-12-31');
CALL load('retyped', pairs('1a'), effective_at => jan(1));
ALTER TABLE retyped ALTER valid_from TYPE date, ALTER valid_to TYPE date;
CALL load('retyped', pairs('1a 2b'), effective_at => jan(2));
SELECT rows_of('retyped') UNION ALL SELECT problem FROM verify('retyped');

\i :root/sql/support/teardown.psql
