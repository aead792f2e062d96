# Readers, dry runs, vacuum and runs on other tables do not wait for a run, and do not fail because of it.

setup
{
    CREATE TABLE t (id int, v text);
    CREATE TABLE other (LIKE t);
    SELECT FROM unnest(ARRAY['t', 'other']::regclass[]) target, merge_history.register(target, key => ARRAY['id']);
    SELECT FROM unnest(ARRAY['t', 'other']::regclass[]) target,
        merge_history.merge(target, $$SELECT generate_series(1, 2) AS id, 'a' AS v$$);
}
teardown { DROP TABLE IF EXISTS t, other; }

session loader
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step run { SELECT run_id FROM merge_history.merge('t', 'SELECT 1 AS id, random() AS v', missing => 'keep'); }
step commit { COMMIT; }

session bystander
step read { SELECT run_id FROM t WHERE id = 1 AND merge_history.as_of(t, 'infinity'); }
step inspect
{
    SELECT (SELECT count(*) FROM merge_history.runs WHERE target = 't'::regclass) AS runs,
        (SELECT count(*) FROM merge_history.changes('t', 1, 2)) AS changes,
        (SELECT count(*) FROM merge_history.verify('t')) AS problems;
}
step dry_run { SELECT run_id, old_row FROM merge_history.merge('t', $$SELECT 1 AS id, 'c' AS v$$, missing => 'keep', dry_run => true); }
step vacuum { VACUUM ANALYZE t; }
step write_unchanged_row { UPDATE t SET v = 'direct' WHERE id = 2; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step run_other { SELECT run_id FROM merge_history.merge('other', 'SELECT 1 AS id, random() AS v', missing => 'keep'); }
step undo_other { SELECT merge_history.undo('other', 2); }
step register_other { SELECT FROM merge_history.register('other', key => ARRAY['id'], overwrite => ARRAY['v']); }
step drop_other { DROP TABLE other; }
step end { COMMIT; }

permutation run read inspect dry_run vacuum write_unchanged_row commit read inspect

# Interleaved, so that any shared bookkeeping would close a cycle of dependencies.
permutation serializable run run_other run run_other commit end
permutation serializable run run_other end run commit
permutation serializable run run_other undo_other register_other run drop_other commit end
