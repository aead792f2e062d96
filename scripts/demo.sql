CREATE EXTENSION merge_history;

-- A staging table holds the latest export. The customer table will keep every version of every row.
CREATE TABLE staging (id int, name text, city text);
CREATE TABLE customer (LIKE staging);
SELECT merge_history.register('customer', key => '{id}');

-- January: the first export. load returns counts.
INSERT INTO staging VALUES (1, 'Ada', 'London'), (2, 'Grace', 'New York'), (3, 'Edsger', 'Eindhoven');
CALL merge_history.load('customer', 'staging', effective_at => '2024-01-01');

-- February: Edsger has moved, Grace is gone and Barbara is new. merge returns a row for each change.
TRUNCATE staging;
INSERT INTO staging VALUES (1, 'Ada', 'London'), (3, 'Edsger', 'Austin'), (4, 'Barbara', 'Boston');
SELECT action, key, changed, new_row FROM merge_history.merge('customer', 'staging', effective_at => '2024-02-01') ORDER BY key;

-- March: the same export again, so nothing is written.
CALL merge_history.load('customer', 'staging', effective_at => '2024-03-01');

-- The history.
SELECT * FROM customer ORDER BY id, valid_from;

-- The customers as they were in the middle of January.
SELECT id, name, city FROM customer c WHERE merge_history.as_of(c, '2024-01-15') ORDER BY id;

-- The log of runs.
SELECT run_id, effective_at, inserted, updated, expired, unchanged FROM merge_history.runs ORDER BY run_id;
