-- A CSV file through file_fdw, and a table of this same server through postgres_fdw.
\set topic foreign_sources
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE EXTENSION file_fdw;
CREATE EXTENSION postgres_fdw;
CREATE TABLE product (id int, name text, price numeric(6, 2));
SELECT register('product', key => '{id}');

SELECT current_setting('data_directory') || '/merge_history_nightly.csv' AS file \gset
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE nightly ("ID" text, name text, price text)
    SERVER files OPTIONS (filename :'file', format 'csv', header 'true');
COPY (VALUES (1, 'nut, small', 0.125), (2, '', 3), (3, NULL, NULL)) TO :'file' (FORMAT csv, HEADER);
CALL load('product', 'nightly', effective_at => jan(1));
COPY (VALUES (1, 'nut, small', 0.13), (2, NULL, 3)) TO :'file' (FORMAT csv, HEADER);
CALL load('product', 'nightly', effective_at => jan(2));
COPY (VALUES (1, 'nut', '1'), (2, 'bolt', 'cheap')) TO :'file' (FORMAT csv, HEADER);
SELECT refused('22P02', $$CALL load('product', 'nightly')$$);
COPY (SELECT 1, 2, 3 WHERE false) TO :'file' (FORMAT csv, HEADER);
SELECT refused('22000', $$CALL load('product', 'nightly')$$);
SELECT refused('22023', $$SELECT register('nightly', key => '{ID}')$$);

CREATE TABLE upstream AS SELECT * FROM (VALUES (1, 'nut, small', 0.13), (4, 'washer', 1)) v(id, name, price);
CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'HOST', port :'PORT', dbname :'DBNAME');
CREATE USER MAPPING FOR CURRENT_USER SERVER loopback;
CREATE FOREIGN TABLE remote (id int, name text, price numeric)
    SERVER loopback OPTIONS (table_name 'upstream', fetch_size '1');
CALL load('product', 'remote', effective_at => jan(3));
CALL load('product', 'SELECT id, price * 2 AS price FROM remote WHERE id = $1::int', params => '{4}',
    missing => 'keep', effective_at => jan(4));
SELECT rows_of('product');

-- As a partition of a target it is refused, also while it is empty.
CREATE TABLE elsewhere (id int, v text);
CREATE TABLE parted (id int, v text) PARTITION BY LIST (v);
SELECT register('parted', key => '{id}', history => false);
CREATE FOREIGN TABLE remote_part PARTITION OF parted DEFAULT SERVER loopback OPTIONS (table_name 'elsewhere');
SELECT refused('55000', $$CALL load('parted', pairs('1a'))$$);
SELECT refused('55000', $$SELECT register('parted', key => '{id}', history => false)$$);

\i :root/sql/support/teardown.psql
