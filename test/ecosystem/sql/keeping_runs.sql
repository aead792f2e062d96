-- Runs that keep something beside the table, in companions that then have to follow its DDL.
SET ROLE keeper;

-- A correction. What it replaces is kept.
CREATE TABLE shop.home (obsolete int, sk serial PRIMARY KEY, id int, town text);
SELECT merge_history.register('shop.home', key => '{id}');
CALL merge_history.load('shop.home', rows => '[{"id": 1, "town": "York"}]', effective_at => '2024-01-01');
CALL merge_history.load('shop.home', rows => '[{"id": 1, "town": "Bath"}]', effective_at => '2024-02-01');
CALL merge_history.load('shop.home', rows => '[{"id": 1, "town": "Leeds"}]', restate => true, label => 'a correction',
    effective_at => '2024-01-10', effective_until => '2024-02-10');
ALTER TABLE shop.home DROP COLUMN obsolete;
ALTER TABLE shop.home RENAME town TO city;
ALTER TABLE shop.home RENAME TO address;

-- A plain table remembers the delete of a row that it never had.
CREATE TABLE shop.member (id int PRIMARY KEY, plan text, at int);
SELECT merge_history.register('shop.member', history => false, order_column => 'at');
CALL merge_history.load('shop.member', 'SELECT 1 AS id, 5 AS at', delete_when => 'true');

-- Of these events, the second changes nothing and the third leaves its owner out.
CREATE TABLE shop.ticket (id int, state text, owner text, at timestamptz);
SELECT merge_history.register('shop.ticket', key => '{id}', order_column => 'at', event_time => true, untracked => '{at}');
CALL merge_history.load('shop.ticket', rows => '[{"id": 1, "state": "open", "owner": "Ada", "at": "2024-01-01"}]');
CALL merge_history.load('shop.ticket', rows => '[{"id": 1, "state": "open", "owner": "Ada", "at": "2024-01-10"},
                                                 {"id": 2, "state": "open", "owner": "Ada", "at": "2024-01-01"},
                                                 {"id": 2, "state": "done", "at": "2024-01-20"}]');

-- The other settings that name a column. One key is erased, for the log of repairs.
CREATE TABLE shop.lease (id int, rent int, landlord text, signed date, guessed boolean, gone boolean, during tstzrange);
\ir register_lease.sql
CALL merge_history.load('shop.lease', effective_at => '2024-01-05',
    rows => '[{"id": 1, "rent": 10, "landlord": "Ada", "signed": "2024-01-02"}, {"id": 2, "guessed": true}, {"id": 3}]');
SELECT merge_history.erase('shop.lease', '{"id": 3}');

-- The log notes which rows of a lasting source have been compared, by transaction ids. These are ahead of a new
-- cluster's, where a later change would look as if it had been compared too.
DO $$ BEGIN FOR n IN 1..2000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$;
CREATE TABLE shop.feed WITH (fillfactor = 10) AS SELECT n AS id, 1 AS weight FROM generate_series(1, 500) n;
CREATE TABLE shop.parcel (id int PRIMARY KEY, weight int);
INSERT INTO shop.parcel TABLE shop.feed;
SELECT merge_history.register('shop.parcel', history => false);
CALL merge_history.load('shop.parcel', 'shop.feed');
