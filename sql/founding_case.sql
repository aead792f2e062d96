-- A target with only a run id and a 1/0 flag, a filtering query as the source, run ids from the caller.
\set topic founding_case
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE TABLE Tsrc (C1 int, C2 char(3), C3 date);
CREATE TABLE Trgt (BASE_RUN_I int, C1 int, C2 char(3), C3 date, Clatest int);
SELECT register('Trgt', key => '{C1,C3}', current_column => 'Clatest', run_column => 'BASE_RUN_I');
\set source 'SELECT * FROM Tsrc WHERE C1 IN (SELECT C1 FROM Tsrc WHERE C1 > 2 AND C2 IN (''A'', ''A0''))'

INSERT INTO Tsrc VALUES
    (2, 'A', '2024-01-01'),  -- C1 too small
    (3, 'A', '2024-01-01'),  -- stays
    (3, 'B', '2024-01-02'),  -- changes
    (3, 'C', '2024-01-03'),  -- changes to NULL
    (3, NULL, '2024-01-04'), -- changes from NULL
    (3, NULL, '2024-01-05'), -- stays NULL
    (4, 'A0', '2024-01-01'), -- vanishes
    (5, 'B', '2024-01-01');  -- no A or A0 for this C1
SELECT action, key FROM merge('Trgt', :'source', run_id => 23) ORDER BY key;
CREATE TABLE after_23 AS SELECT ctid AS place, xmin::text AS writer, C1, C3 FROM Trgt;

UPDATE Tsrc SET C2 = 'X' WHERE C3 = '2024-01-02';
UPDATE Tsrc SET C2 = NULL WHERE C3 = '2024-01-03';
UPDATE Tsrc SET C2 = 'Y' WHERE C3 = '2024-01-04';
DELETE FROM Tsrc WHERE C1 = 4;
INSERT INTO Tsrc VALUES (6, 'A0', '2024-01-01');
SELECT * FROM merge('Trgt', :'source', run_id => 24) ORDER BY key;
SELECT * FROM Trgt ORDER BY C1, C3, BASE_RUN_I;

-- The two unchanged rows were neither written nor locked, and no column was added.
SELECT t.C1, t.C3 FROM Trgt t JOIN after_23 ON place = t.ctid AND writer = t.xmin::text
WHERE t.xmax::text = '0' ORDER BY 1, 2;
SELECT columns_of('Trgt');
CALL load('Trgt', :'source');
SELECT count(*) FROM verify('Trgt');

\i :root/sql/support/teardown.psql
