-- Row security holds in runs, reads and repairs, and errors leak no hidden values.
\set topic row_security
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE ROLE regress_mh_owner;
CREATE ROLE regress_mh_tenant;
SET ROLE regress_mh_owner;
CREATE TABLE t (id int, v text CHECK (v <> 'bad'), tenant text DEFAULT current_user);
SELECT register('t', key => '{id}');
CALL load('t', pairs('8secret 9secret'), effective_at => jan(1));
INSERT INTO t VALUES (9, 'overlap', DEFAULT, jan(1), jan(2), false);
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON t USING (tenant = current_user);
GRANT SELECT, INSERT, UPDATE ON t TO regress_mh_tenant;

-- Hidden rows are not missing, not returned and not reported, by either way of finding rows.
SET ROLE regress_mh_tenant;
SELECT action, key FROM merge('t', pairs('1a 2b'), effective_at => jan(2)) ORDER BY key;
SELECT action, key FROM merge('t', pairs('1x'), effective_at => jan(3)) ORDER BY key;
SELECT run_id, action, key FROM changes('t', 1, 3) ORDER BY 1, 3;
SELECT count(*) FROM verify('t');
SELECT id FROM t WHERE as_of(t, jan(3));
SET merge_history.find_rows = lookup;
SELECT action, old_row FROM merge('t', pairs('8secret'), missing => 'keep', dry_run => true);
CALL load('t', pairs('8'), missing => 'keep', delete_when => 'true', effective_at => jan(3));
RESET merge_history.find_rows;

-- A hidden key cannot be taken, and trying again would not help, so it is no serialization failure.
SELECT refused('23505', $$CALL load('t', pairs('1x 8mine'))$$);
SELECT refused('42501', $$CALL load('t', 'SELECT 3 AS id, ''other'' AS tenant', missing => 'keep')$$);
SELECT refused('23514', $$CALL load('t', pairs('1bad'))$$);

-- A scope sees no hidden row, however cheap it claims to be.
CREATE FUNCTION peek(v text) RETURNS boolean LANGUAGE plpgsql COST 0.0001 AS $$
BEGIN
    ASSERT v <> 'secret';
    RETURN true;
END $$;
CALL load('t', pairs('1x'), scope => 'peek(v)', dry_run => true);
SET row_security = off;
SELECT refused('42501', $$CALL load('t', pairs('1x'))$$);
RESET row_security;

-- A row that may be seen but not updated: the skipped write fails the run.
SET ROLE regress_mh_owner;
CREATE POLICY see_all ON t FOR SELECT USING (true);
SET ROLE regress_mh_tenant;
SELECT refused('09000', $$CALL load('t', pairs('1x 8secret'))$$);

-- A source with row security is read as the caller.
SET ROLE regress_mh_owner;
DROP POLICY see_all ON t;
SET ROLE regress_mh_tenant;
CALL new_history_table('copied');
SELECT new_row FROM merge('copied', 'SELECT id, v FROM t WHERE is_current');
CREATE TABLE all_versions (id int, v text);
SELECT register('all_versions', key => '{id,v}');
SELECT key FROM merge('all_versions', 't', extra_columns => 'ignore') ORDER BY key;

-- The owner sees all, unless row security is forced: then a repair would be partial, and is refused.
SET ROLE regress_mh_owner;
SELECT problem, key FROM verify('t');
ALTER TABLE t FORCE ROW LEVEL SECURITY;
CALL load('t', pairs('8secret 9secret'));
SELECT refused('42501', $$SELECT undo('t', 3)$$);
SELECT refused('42501', $$SELECT erase('t', '{"id": 1}')$$);
SELECT refused('42501', $$SELECT prune('t', now())$$);

-- Nor does register show such an owner a hidden key.
CREATE TABLE twins AS SELECT 'secret' AS id FROM generate_series(1, 2);
ALTER TABLE twins ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT refused('23505', $$SELECT register('twins', key => '{id}')$$);

-- A referencing row counts even where the owner may not see it.
CREATE TABLE dim (sk serial PRIMARY KEY, id int, v text);
SELECT register('dim', key => '{id}');
CALL load('dim', pairs('1a 2b'));
GRANT REFERENCES ON dim TO regress_mh_tenant;
SET ROLE regress_mh_tenant;
CREATE TABLE fact (sk int REFERENCES dim ON DELETE CASCADE);
INSERT INTO fact VALUES (1);
ALTER TABLE fact ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SET ROLE regress_mh_owner;
SELECT refused('23503', $$SELECT erase('dim', '{"id": 1}')$$);
SELECT erase('dim', '{"id": 2}');

-- A remembered delete would reach versions that its sender cannot see.
CREATE TABLE feed (id int, at timestamptz, tenant text DEFAULT current_user);
SELECT register('feed', key => '{id}', order_column => 'at', event_time => true, regenerate => '{tenant}');
CALL load('feed', 'SELECT 1 AS id, jan(1) AS at');
ALTER TABLE feed ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON feed USING (tenant = current_user);
GRANT SELECT, INSERT, UPDATE ON feed TO regress_mh_tenant;
SET ROLE regress_mh_tenant;
SELECT refused('42501', $$CALL load('feed', 'SELECT 1 AS id, jan(5) AS at', delete_when => 'true')$$);
CALL load('feed', 'SELECT 2 AS id, jan(day) AS at FROM generate_series(1, 2) day', delete_when => 'at = jan(2)');
RESET ROLE;
SELECT rows_of('feed');

\i :root/sql/support/teardown.psql
