-- verify finds each kind of planted damage, and nothing in a sound table.
\set topic verify
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('t');
INSERT INTO t (id, valid_from, valid_to, is_current) SELECT id, jan(since), jan(until), live FROM (VALUES
    -- Sound: adjoining periods, one of zero length, a gap.
    (1, 1, 2, false), (1, 2, 2, false), (1, 2, 3, false), (1, 5, NULL, true),
    (2, 1, 5, false), (2, 4, NULL, true),
    -- The long period overlaps one that is not its neighbour, with an empty one between.
    (3, 1, 9, false), (3, 2, 2, false), (3, 7, 8, false),
    (4, 1, NULL, true), (4, 3, 4, false),
    (5, 3, 2, false),
    (6, 1, NULL, false),
    (7, 1, 2, true),
    (NULL, 1, 3, false), (NULL, 2, 4, false)) v(id, since, until, live);
SELECT * FROM verify('t') ORDER BY key, problem;

-- Two current rows need the unique index out of the way; verify must work without it.
TRUNCATE t;
SELECT format('DROP INDEX %s', indexrelid::regclass) FROM pg_index WHERE indrelid = 't'::regclass AND indisunique \gexec
INSERT INTO t (id, valid_from) VALUES (1, jan(1)), (1, jan(2)), (2, jan(1));
BEGIN READ ONLY;
SELECT * FROM verify('t') ORDER BY key, problem;
COMMIT;

-- Inclusive ends: a period of one day, and one of zero length, are sound; a shared day is not.
CREATE TABLE dim (id int, live char(1), since date, until date);
SELECT register('dim', key => '{id}', current_column => 'live', valid_from_column => 'since', valid_to_column => 'until',
    open_end => '9999-12-31', end_offset => '1 day');
INSERT INTO dim VALUES
    (1, 'N', '2024-01-01', '2024-01-01'), (1, 'N', '2024-01-02', '2024-01-01'), (1, 'Y', '2024-01-02', '9999-12-31'),
    (2, 'N', '2024-01-01', '2024-01-02'), (2, 'Y', '2024-01-02', NULL),
    (3, 'N', '2024-01-03', '2024-01-01'),
    (4, 'N', '2024-01-01', '9999-12-31'),
    (5, NULL, '2024-01-01', '9999-12-31');
SELECT * FROM verify('dim') ORDER BY key, problem;

CREATE TABLE unregistered (id int);
SELECT refused('55000', $$SELECT verify('unregistered')$$);

\i :root/sql/support/teardown.psql
