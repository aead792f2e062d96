-- Changes another 1% in each round: of ten changes, eight are updates, one is a vanished key and one a new key.
UPDATE source SET balance = balance + 1, updated_at = localtimestamp WHERE id % 1000 - 10 * :round BETWEEN 0 AND 7;
DELETE FROM source WHERE id % 1000 - 10 * :round = 8;
INSERT INTO source SELECT * FROM all_keys WHERE id > :rows AND id % 1000 = :round;

\if :rebuild
    CREATE TABLE rebuilt AS TABLE source;
    DROP TABLE source;
    ALTER TABLE rebuilt RENAME TO source;
\endif
VACUUM ANALYZE;
CHECKPOINT;
