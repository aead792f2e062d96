-- A role can do nothing through the extension that it could not do in SQL.
\set topic privileges
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE ROLE regress_mh_owner;
CREATE ROLE regress_mh_user;
SET ROLE regress_mh_owner;
CALL new_history_table('t');
CALL load('t', pairs('1a 2b'), effective_at => jan(1));
CREATE TABLE hidden AS SELECT 1 AS id, 'secret' AS v;
CREATE TABLE plain (id int PRIMARY KEY, v text);
SELECT register('plain', history => false);
CALL load('plain', pairs('1a 2b'));

-- With no privilege, nothing; the registrations and the log are readable but not writable.
SET ROLE regress_mh_user;
SELECT refused('42501', statement) FROM (VALUES
    ($$CALL load('t', pairs('1a 2b'))$$), ($$CALL load('t', pairs('1a'), dry_run => true)$$),
    ($$SELECT changes('t', 1)$$), ($$SELECT verify('t')$$), ('SELECT count(*) FROM t WHERE as_of(t, now())'),
    ('DELETE FROM registration'), ('UPDATE run_log SET run_id = 0'), ('TRUNCATE run_log')) v(statement);
SELECT target, run_id, run_by FROM runs ORDER BY target::text;

-- A run needs SELECT, INSERT and UPDATE, each of them, and even if it would change nothing.
CREATE FUNCTION with_only(privileges text, statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL ROLE regress_mh_owner;
    REVOKE ALL ON t FROM regress_mh_user;
    EXECUTE format('GRANT %s ON t TO regress_mh_user', privileges);
    SET LOCAL ROLE regress_mh_user;
    RETURN refused('42501', statement);
END $$;
SELECT with_only(privileges, $$CALL load('t', pairs('1a 2b'))$$)
FROM unnest(ARRAY['INSERT, UPDATE', 'SELECT, UPDATE', 'SELECT, INSERT']) privileges;

-- Column privileges: a column that may not be read is not returned, compared or copied; nor is one written.
SELECT with_only('SELECT (id, valid_from, valid_to, is_current, run_id, closed_run_id), INSERT, UPDATE', statement) FROM (VALUES
    ($$SELECT merge('t', 'SELECT 1 AS id')$$), ($$CALL load('t', pairs('1a 2b'), dry_run => true)$$),
    ($$CALL load('t', pairs('1a'), missing => 'keep')$$), ($$SELECT changes('t', 1)$$)) v(statement);
SELECT with_only('SELECT, INSERT, UPDATE (v)', $$CALL load('t', pairs('1x 2b'))$$);
SELECT with_only('SELECT, INSERT (id), UPDATE', $$CALL load('t', pairs('1x 2b'))$$);

-- Those three are enough, with no further grant; the source and conditions are read as the caller.
SET ROLE regress_mh_owner;
GRANT SELECT, INSERT, UPDATE ON t, plain TO regress_mh_user;
SET ROLE regress_mh_user;
SELECT new_row FROM merge('t', 'SELECT 1 AS id, current_user AS v', missing => 'keep');
SELECT run_by FROM runs WHERE target = 't'::regclass AND run_id = 2;
SELECT refused('42501', $$CALL load('t', 'hidden')$$);
SELECT refused('42501', $$CALL load('t', pairs('1a'), scope => 'v IN (SELECT v FROM hidden)')$$);
SELECT refused('42501', $$CALL load('t', pairs('1a'), delete_when => 'v IN (SELECT v FROM hidden)', missing => 'keep')$$);

-- DELETE is needed where rows are deleted.
CALL load('plain', pairs('1x'));
SELECT refused('42501', $$CALL load('plain', pairs('1x'), missing => 'delete')$$);
SELECT refused('42501', $$CALL load('plain', pairs('1x'), delete_when => 'true')$$);

-- Only the owner registers, adds columns and repairs, whatever else is granted.
SELECT with_only('ALL', statement) FROM (VALUES
    ($$SELECT register('t', key => '{v}')$$), ($$SELECT unregister('t')$$), ($$SELECT undo('t', 1)$$),
    ($$SELECT erase('t', '{"id": 1}')$$), ($$SELECT prune('t', now())$$),
    ($$CALL load('t', 'SELECT 1 AS id, 2 AS more', extra_columns => 'add')$$)) v(statement);

-- Defaults and index expressions run as they would in an INSERT; a serial needs its sequence, an identity does not.
SET ROLE regress_mh_owner;
CREATE TABLE numbered (sk int GENERATED ALWAYS AS IDENTITY, id int, v text, who text DEFAULT current_user);
SELECT register('numbered', key => '{id}');
GRANT SELECT, INSERT, UPDATE ON numbered TO regress_mh_user;
SET ROLE regress_mh_user;
SELECT new_row FROM merge('numbered', pairs('1a'));
SET ROLE regress_mh_owner;
ALTER TABLE numbered ADD ser serial;
SET ROLE regress_mh_user;
SELECT refused('42501', $$CALL load('numbered', pairs('1b'))$$);

-- Privileges on a partitioned table are enough for its partitions, and a revoke counts at once.
SET ROLE regress_mh_owner;
CREATE TABLE parted (id int, v text) PARTITION BY LIST (v);
CREATE TABLE part PARTITION OF parted DEFAULT;
SELECT register('parted', key => '{id}');
GRANT SELECT, INSERT, UPDATE ON parted TO regress_mh_user;
SET ROLE regress_mh_user;
CALL load('parted', pairs('1a'), missing => 'keep');
CALL load('parted', pairs('1b'), missing => 'keep');
SET ROLE regress_mh_owner;
REVOKE SELECT ON parted FROM regress_mh_user;
SET ROLE regress_mh_user;
SELECT refused('42501', $$CALL load('parted', pairs('1b'), missing => 'keep')$$);

-- A member of the owning role is an owner; the log outlives the role that ran.
RESET ROLE;
GRANT regress_mh_owner TO regress_mh_user;
SET ROLE regress_mh_user;
SELECT undo('t', 2);
RESET ROLE;
DROP OWNED BY regress_mh_user;
DROP ROLE regress_mh_user;
SELECT run_by FROM runs WHERE target = 't'::regclass ORDER BY run_id;

\i :root/sql/support/teardown.psql
