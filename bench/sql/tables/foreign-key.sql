CREATE TABLE statuses (status smallint PRIMARY KEY);
INSERT INTO statuses SELECT generate_series(0, 6);
ALTER TABLE target ADD FOREIGN KEY (status) REFERENCES statuses;
