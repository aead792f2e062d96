-- Columns whose change alone updates the current version in place.
\set topic overwrite
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE t (sk serial, id int, tier text, phone text, loud text GENERATED ALWAYS AS (upper(phone)) STORED, n int,
    since timestamptz, until timestamptz, made int, ended int);
SELECT register('t', key => '{id}', overwrite => '{phone}', version_column => 'n', valid_from_column => 'since',
    valid_to_column => 'until', run_column => 'made', closed_run_column => 'ended');
\set source 'SELECT 1 AS id, $1 AS tier, $2 AS phone'
CALL load('t', :'source', params => '{gold,a}', effective_at => jan(1));

-- In place: surrogate key, period, run and version number stay.
SELECT * FROM merge('t', :'source', params => '{gold,b}', effective_at => jan(2));
SELECT rows_of('t');

-- With another change it makes a version, and the closed one keeps its value.
SELECT * FROM merge('t', :'source', params => '{lead,c}', effective_at => jan(3));

-- Only the current version is overwritten, also with NULL, unless NULLs are skipped.
CALL load('t', :'source', params => '{lead,NULL}', effective_at => jan(4), skip_nulls => true);
CALL load('t', :'source', params => '{lead,NULL}', effective_at => jan(5));
SELECT rows_of('t');
SELECT run_id, action FROM changes('t', 1, 5) ORDER BY 1;

-- undo cannot bring overwritten values back, and says so.
SELECT refused('55000', $$SELECT undo('t', 3)$$);
SELECT undo('t', 3, keep_overwritten => true);
SELECT rows_of('t');
SELECT refused('55000', $$SELECT undo('t', 2)$$);

\i :root/sql/support/teardown.psql
