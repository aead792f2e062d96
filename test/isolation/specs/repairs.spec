# undo, erase and prune take their turn like runs, and never delete a version that a racing fact references.

setup
{
    CREATE TABLE t (sk serial PRIMARY KEY, id int, v text);
    CREATE TABLE fact (sk int REFERENCES t ON DELETE CASCADE);
    SELECT FROM merge_history.register('t', key => ARRAY['id']);
    SELECT FROM merge_history.merge('t', $$SELECT 1 AS id, 'a' AS v$$);
    SELECT FROM merge_history.merge('t', $$SELECT 1 AS id, 'b' AS v$$);
}
teardown { DROP TABLE fact, t; }

session loader
setup { BEGIN; }
step run { SELECT run_id, action, old_row->>'v' AS old FROM merge_history.merge('t', $$SELECT 1 AS id, 'c' AS v$$); }
step insert_fact { INSERT INTO fact SELECT sk FROM t WHERE v = 'b'; }
step edit { UPDATE t SET v = 'edited' WHERE v = 'b'; }
step commit { COMMIT; }

session owner
step begin { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t LIMIT 0; }
step undo { SELECT merge_history.undo('t', 2); }
step erase { SELECT merge_history.erase('t', jsonb_build_object('id', 1)); }
step prune { SELECT merge_history.prune('t', 'infinity'); }
step end { COMMIT; }
step state
{
    SELECT string_agg(concat(v, CASE WHEN is_current THEN '*' END), ' ' ORDER BY sk) AS history,
        (SELECT count(*) FROM fact) AS facts FROM t;
}

session late_loader
step late_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t LIMIT 0; }
step late_run { SELECT action FROM merge_history.merge('t', $$SELECT 1 AS id, 'b' AS v$$); }
step late_end { COMMIT; }

# A repair waits for a run, and covers what it wrote.
permutation run undo commit state
permutation run erase commit state
permutation run prune commit state

# A run waits for a repair, and starts from what it left.
permutation begin undo run end commit state
permutation begin erase run end commit state
permutation begin prune run end commit state

# Neither works from a snapshot older than the other.
permutation repeatable_read run commit erase end state
permutation late_snapshot undo late_run late_end commit state
permutation late_snapshot erase late_run late_end commit state

# The fact comes first and stays, or comes second and is refused.
permutation insert_fact undo commit state
permutation insert_fact erase commit state
permutation repeatable_read insert_fact commit undo end state
permutation begin undo insert_fact end commit state

# A version that is edited meanwhile does not escape.
permutation edit erase commit state
