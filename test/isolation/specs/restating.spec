# A restating run takes its turn like any other, and readers see what it replaced together with what it wrote.

setup
{
    CREATE TABLE t (sk serial PRIMARY KEY, id int, v text);
    CREATE TABLE fact (sk int REFERENCES t ON DELETE CASCADE);
    SELECT FROM merge_history.register('t', key => ARRAY['id']);
    SELECT FROM merge_history.merge('t', $$SELECT 1 AS id, 'x' AS v$$, effective_at => '2024-01-01 UTC');
    SELECT FROM merge_history.merge('t', $$SELECT 1 AS id, 'a' AS v$$, effective_at => '2024-01-01 UTC', restate => true);
    SELECT FROM merge_history.merge('t', $$SELECT 1 AS id, 'e' AS v$$, effective_at => '2024-01-05 UTC');
    CREATE FUNCTION shown(v t) RETURNS text LANGUAGE sql
    RETURN concat(v.v, '[', extract(day FROM v.valid_from AT TIME ZONE 'UTC'), ',', extract(day FROM v.valid_to AT TIME ZONE 'UTC'), ')');
}
teardown { DROP TABLE fact, t CASCADE; }

session one
setup { BEGIN; }
step third { SELECT action FROM merge_history.merge('t', $$SELECT 1 AS id, 'c' AS v$$, effective_at => '2024-01-03 UTC', restate => true); }
step ninth { SELECT action FROM merge_history.merge('t', $$SELECT 1 AS id, 'i' AS v$$, effective_at => '2024-01-09 UTC'); }
step insert_fact { INSERT INTO fact SELECT sk FROM t WHERE v = 'a'; }
step edit { UPDATE t SET v = 'edited' WHERE v = 'a'; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session two
step begin { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t LIMIT 0; }
step second { SELECT action FROM merge_history.merge('t', $$SELECT 1 AS id, 'b' AS v$$, effective_at => '2024-01-02 UTC', restate => true); }
step seventh { SELECT action FROM merge_history.merge('t', $$SELECT 1 AS id, 'g' AS v$$, effective_at => '2024-01-07 UTC', restate => true); }
step remove
{
    SELECT action FROM merge_history.merge('t', 'SELECT 1 AS id', delete_when => 'true', restate => true,
        effective_at => '2024-01-01 UTC', effective_until => '2024-01-05 UTC');
}
step undo { SELECT merge_history.undo('t', 3); }
step known { SELECT string_agg(shown(k), ' ' ORDER BY valid_from) AS known FROM merge_history.known_at_run(NULL::t, 3) k; }
step end { COMMIT; }
step state { SELECT string_agg(shown(t), ' ' ORDER BY valid_from) AS history, (SELECT count(*) FROM fact) AS facts FROM t; }

# Its period ends at the run that it waited for, if that commits.
permutation third second commit state
permutation third second rollback state
permutation ninth seventh commit state
permutation begin seventh ninth end commit state
permutation repeatable_read third commit second end state
permutation third undo commit state

# A reader does not wait, and gets the same table before and after.
permutation third known commit known
permutation repeatable_read third commit known end

# The fact comes first and stays, or comes second and is refused.
permutation insert_fact remove commit state
permutation begin remove insert_fact end commit state

# An edit that it did not see is not lost.
permutation edit second commit state
