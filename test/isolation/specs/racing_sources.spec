# A run sees the whole of a source that is being refilled, and the deletes that a racing run remembers.

setup
{
    CREATE TABLE staging AS SELECT 1 AS id, 'old' AS v;
    CREATE TABLE t (LIKE staging);
    SELECT FROM merge_history.register('t', key => ARRAY['id']);
    CREATE TABLE feed (id int, at date);
    SELECT FROM merge_history.register('feed', key => ARRAY['id'], order_column => 'at', event_time => true);
}
teardown { DROP TABLE staging, t, feed; }

session first
setup { BEGIN; }
step empty { TRUNCATE staging; }
step refill { INSERT INTO staging VALUES (1, 'new'); }
step swap { DROP TABLE staging; CREATE TABLE staging AS SELECT 'swapped' AS v, 1 AS id; }
step delete_event { SELECT action FROM merge_history.merge('feed', $$SELECT 1 AS id, '2024-01-05' AS at$$, delete_when => 'true'); }
step commit { COMMIT; }

session second
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM feed; }
step run { SELECT new_row FROM merge_history.merge('t', 'staging'); }
step late_event { SELECT action FROM merge_history.merge('feed', $$SELECT 1 AS id, '2024-01-01' AS at$$); }
step end { COMMIT; }
step days { SELECT valid_to::date - valid_from::date AS days FROM feed; }

permutation empty run refill commit
# The same for a source that has come before, and for one that is swapped in.
permutation run run empty run refill commit
permutation run run swap run commit
permutation delete_event late_event commit days
permutation repeatable_read delete_event commit late_event end late_event days
