-- Every source row has a new time of ingestion.
ALTER TABLE source ALTER seen_at TYPE timestamptz USING '2021-01-01';
SELECT merge_history.register('target', key => '{id}', untracked => '{seen_at}');
