-- register and unregister: layouts, indexes, refusals, and registering again.
\set topic register
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

-- The default layout is added, and rows already there become current versions of run 0.
CREATE TABLE customer (id int, name text);
INSERT INTO customer VALUES (1, 'Ann');
BEGIN;
SELECT register('customer', key => '{id}');
SELECT id, valid_from BETWEEN now() AND clock_timestamp(), valid_to, is_current, run_id, closed_run_id FROM customer;
COMMIT;
SELECT columns_of('customer');
SELECT indexes_of('customer');
SELECT columns_of('tables');
SELECT jsonb_strip_nulls(to_jsonb(t)) FROM tables t;
SELECT refused('23505', $$INSERT INTO customer VALUES (1, 'twin')$$);
CREATE TABLE dated AS SELECT 1 AS id;
SELECT register('dated', key => '{id}', first_valid_from => jan(1));
SELECT rows_of('dated');

-- The same arguments again change nothing.
CREATE VIEW customer_state AS
SELECT t::text FROM tables t WHERE target = 'customer'::regclass
UNION ALL SELECT (ctid, c.*)::text FROM customer c
UNION ALL SELECT indexrelid::text FROM pg_index WHERE indrelid = 'customer'::regclass;
CREATE TABLE before AS TABLE customer_state;
SELECT register('customer', key => '{id}');
SELECT same_rows('TABLE before', 'TABLE customer_state');

-- Other arguments replace the settings; the log and the user's index stay.
CREATE INDEX mine ON customer (name);
CALL load('customer', $$SELECT 1 AS id, 'Anna' AS name$$);
SELECT register('customer', key => '{id}', overwrite => '{name}');
SELECT run_id, action FROM merge('customer', $$SELECT 1 AS id, 'Anne' AS name$$);
SELECT register('customer', key => '{id}', replace => true);
SELECT run_id, action FROM merge('customer', $$SELECT 1 AS id, 'Annie' AS name$$);
SELECT indexes_of('customer');

-- A new key: the index for the old one must not forbid what the new one allows.
CALL new_history_table('rekeyed');
SELECT register('rekeyed', key => '{id,v}');
CALL load('rekeyed', pairs('1a 1b'));
SELECT indexes_of('rekeyed');
SELECT refused('23505', $$SELECT register('rekeyed', key => '{id}')$$);

-- unregister leaves the table alone. Registered again, its five columns are adopted and its runs go on.
TRUNCATE before;
INSERT INTO before SELECT c::text FROM customer c;
SELECT unregister('customer');
SELECT same_rows('TABLE before', 'SELECT c::text FROM customer c');
SELECT count(*) FROM tables WHERE target = 'customer'::regclass;
SELECT refused('55000', $$CALL load('customer', 'SELECT 1 AS id')$$);
SELECT refused('55000', $$SELECT unregister('customer')$$);
SELECT register('customer', key => '{id}');
SELECT run_id, action FROM merge('customer', $$SELECT 1 AS id, 'Nan' AS name$$);

-- A table restored alone: the greatest run may be one that only closed a version.
CREATE TABLE restored (LIKE customer);
INSERT INTO restored VALUES (1, 'a', jan(1), NULL, true, 5, NULL), (2, 'b', jan(1), jan(2), false, 5, 9);
SELECT register('restored', key => '{id}');
SELECT refused('22023', $$CALL load('restored', 'SELECT 1 AS id', run_id => 9)$$);
SELECT run_id, action FROM merge('restored', $$SELECT 1 AS id, 'z' AS name$$);

-- A data column is never taken over.
CREATE TABLE contract (id int, valid_from date, price int);
SELECT refused('22023', $$SELECT register('contract', key => '{id}')$$);
ALTER TABLE contract ADD live boolean;
SELECT register('contract', key => '{id}', current_column => 'live');
SELECT columns_of('contract');
SELECT * FROM merge('contract', $$SELECT 1 AS id, date '2020-05-05' AS valid_from$$);

-- Indexes that are there already are used, in any column order.
CREATE TABLE indexed (a int NOT NULL, b int NOT NULL, since date, until date);
CREATE UNIQUE INDEX indexed_current ON indexed (b, a) WHERE until IS NULL;
CREATE INDEX indexed_versions ON indexed (a, b, since);
SELECT register('indexed', key => '{a,b}', valid_from_column => 'since', valid_to_column => 'until');
SELECT indexes_of('indexed');

-- Names match exactly, or else by the one case-insensitive match.
CREATE TABLE cased ("Id" int, "ab" int, "AB" int, "Live" boolean);
SELECT register('cased', key => '{ID,AB}', current_column => 'live');
SELECT key, current_column FROM tables WHERE target = 'cased'::regclass;
SELECT refused('42703', $$SELECT register('cased', key => '{Ab}', current_column => 'live')$$);

-- Tables that cannot hold a history.
CREATE TABLE twins AS SELECT * FROM (VALUES (1), (7), (7)) v(id);
SELECT refused('23505', $$SELECT register('twins', key => '{id}')$$);
SELECT columns_of('twins');
CREATE TABLE null_twins AS SELECT NULL::int AS id FROM generate_series(1, 2);
SELECT refused('23505', $$SELECT register('null_twins', key => '{id}')$$);
CREATE TABLE keyed (id int PRIMARY KEY, email text);
SELECT refused('22023', $$SELECT register('keyed', key => '{id}')$$);
ALTER TABLE keyed DROP CONSTRAINT keyed_pkey, ADD UNIQUE (email);
SELECT refused('22023', $$SELECT register('keyed', key => '{id}')$$);
ALTER TABLE keyed DROP CONSTRAINT keyed_email_key;
CREATE UNIQUE INDEX keyed_lower ON keyed (lower(email));
SELECT refused('22023', $$SELECT register('keyed', key => '{id}')$$);
CREATE TEMP TABLE scratch (id int);
SELECT refused('22023', $$SELECT register('scratch', key => '{id}')$$);
SELECT refused('22023', $$SELECT register('customer_state', key => '{t}')$$);
CREATE TABLE parent (id int);
CREATE TABLE child () INHERITS (parent);
SELECT refused('55000', $$SELECT register('parent', key => '{id}')$$);

-- Unique constraints that leave room for a second version are fine.
CREATE TABLE roomy (sk serial PRIMARY KEY, id int, email text, since timestamptz, live boolean, UNIQUE (id, since));
CREATE UNIQUE INDEX ON roomy (email) WHERE live;
SELECT register('roomy', key => '{id}', current_column => 'live', valid_from_column => 'since');

-- Arguments that make no sense.
CREATE TABLE t (id int, v text, j json, n int, f timestamptz, u timestamptz, d date, live boolean);
SELECT refused('22023', $$SELECT register(NULL, key => '{id}')$$);
SELECT refused('22023', $$SELECT register('t')$$);
SELECT refused('22023', $$SELECT register('t', key => '{}')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id,NULL}')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id,ID}')$$);
SELECT refused('42703', $$SELECT register('t', key => '{nope}')$$);
SELECT refused('42703', $$SELECT register('t', key => '{ctid}')$$);
SELECT refused('22023', $$SELECT register('t', key => '{j}')$$);
SELECT refused('42703', $$SELECT register('t', key => '{id}', current_column => 'nope')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', run_column => 'n')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', current_column => 'id')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', current_column => 'f')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', valid_to_column => 'v')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', valid_from_column => 'f', valid_to_column => 'f')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', current_column => 'live', run_column => 'v')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', current_column => 'live', version_column => 'd')$$);
SELECT refused('55000', $$SELECT register('t', key => '{id}', current_column => 'live', open_end => 'infinity')$$);
SELECT refused('55000', $$SELECT register('t', key => '{id}', current_column => 'live', end_offset => '1 day')$$);
SELECT refused('55000', $$SELECT register('t', key => '{id}', current_column => 'live', first_valid_from => jan(1))$$);
SELECT refused('22007', $$SELECT register('t', key => '{id}', valid_to_column => 'u', open_end => 'never')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', valid_to_column => 'u', end_offset => '-1 day')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', valid_to_column => 'd', end_offset => '1 hour')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', time_zone => 'Mars/Olympus')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', overwrite => '{id}')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', current_column => 'live', overwrite => '{live}')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', regenerate => '{v}')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', tiebreak_column => 'n')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', order_column => 'j')$$);
SELECT refused('22023', $$SELECT register('t', history => false)$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', history => false, current_column => 'live')$$);
SELECT refused('22023', $$SELECT register('t', key => '{id}', history => false, overwrite => '{v}')$$);

-- A rolled-back registration is gone.
BEGIN;
SELECT register('t', key => '{id}');
CALL load('t', pairs('1a'));
ROLLBACK;
SELECT refused('55000', $$CALL load('t', pairs('1a'))$$);

-- The source supplies the key, so a history table cannot insist on making it.
CREATE TABLE insisting (id int GENERATED ALWAYS AS IDENTITY, v text);
SELECT refused('22023', $$SELECT register('insisting', key => '{id}')$$);

\i :root/sql/support/teardown.psql
