CREATE TABLE target ({{definitions}});
INSERT INTO target SELECT {{values}} FROM (SELECT generate_series(1, {{keys}}::bigint) AS n, 0 AS r) keys;
ALTER TABLE target ADD PRIMARY KEY ({{key}});
SELECT merge_history.register('target', history => false);
