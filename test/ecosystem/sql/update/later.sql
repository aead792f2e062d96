SET ROLE keeper;
SET search_path = "Old Stock";
\echo account: what was pruned stays out of reach, and the id of the undone run is not used again
DO $$
BEGIN
    PERFORM merge_history.undo('account', 2);
    RAISE 'a pruned run was undone';
EXCEPTION WHEN object_not_in_prerequisite_state THEN
END $$;
SELECT run_id, action FROM merge_history.merge('account', $$SELECT 1 AS id, 'gold' AS plan, '2024-01-01' AS at, 9 AS seq$$,
    effective_at => '2024-05-01');
SELECT sk, plan, loaded, valid_from, valid_to, run_id, closed_run_id FROM account ORDER BY sk;
\echo account: a run of 0.1.0 is undone, and its time is restated
SELECT merge_history.undo('account', 3);
CALL merge_history.load('account', rows => '[{"id": 1, "plan": "trial"}]', restate => true,
    effective_at => '2024-02-10', effective_until => '2024-02-20') \g /dev/null
SELECT plan, valid_from, valid_to FROM account ORDER BY valid_from;
SELECT plan, valid_from, valid_to FROM merge_history.known_at_run(NULL::account, 2);

\echo badge
SELECT run_id, action FROM merge_history.merge('badge', $$SELECT 1 AS id, 'blue' AS colour$$);
SELECT * FROM badge ORDER BY colour;

\echo price: through a function over merge; then a delete is remembered
SELECT set_price(200, 6);
SELECT action FROM merge_history.merge('price', 'SELECT 2 AS id, 7 AS at', delete_when => 'true');
SELECT count(*) FROM merge_history.merge('price', 'SELECT 2 AS id, 300 AS cents, 6 AS at');
SELECT * FROM price;

\echo events: a late one ends at the delete that 0.1.0 remembered, and is undone
SELECT run_id, action FROM merge_history.merge('"it''s %s"', $$SELECT 2 AS id, 'on' AS state, '2024-01-10' AS at, 1 AS seq$$);
SELECT id, valid_from, valid_to FROM "it's %s" ORDER BY id;
SELECT merge_history.undo('"it''s %s"', 2);
SELECT id, valid_from, valid_to FROM "it's %s" ORDER BY id;
TRUNCATE "it's %s";
SELECT count(*) FROM "it's %s_deletes";

\echo a new table, through a function over register
CREATE TABLE fresh (id int);
SELECT track('fresh');
SELECT key, history FROM all_tables WHERE target = 'fresh'::regclass;

\echo repairs
SELECT target, action, run_by FROM merge_history.repairs ORDER BY at, target::text;

-- What is left is the history that the other tests know.
SET client_min_messages = warning;
DROP SCHEMA "Old Stock" CASCADE;
