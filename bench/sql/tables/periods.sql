-- The periods extension keeps closed versions in a table of its own, so the target trades its history columns for a
-- primary key and system versioning.
SELECT merge_history.unregister('target');
ALTER TABLE target DROP valid_from, DROP valid_to, DROP is_current, DROP run_id, DROP closed_run_id,
    ADD PRIMARY KEY ({{key}});
CREATE EXTENSION periods CASCADE;
SELECT periods.add_system_time_period('target');
SELECT periods.add_system_versioning('target');
