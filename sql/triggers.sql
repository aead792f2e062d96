-- Triggers and rules on the target fire as for SQL; a write that they skip fails the run.
\set topic triggers
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CALL new_history_table('t');
CALL load('t', pairs('1a 2b 3c'), effective_at => jan(1));

-- Row and statement triggers, with transition tables. An unchanged row fires nothing, nor does a dry run.
CREATE TABLE audit (entry text);
CREATE FUNCTION audit_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit VALUES (concat_ws(' ', TG_WHEN, TG_OP, NEW.id, NEW.v, NEW.is_current));
    RETURN NEW;
END $$;
CREATE FUNCTION audit_statement() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit SELECT concat_ws(' ', 'statement', TG_OP, id) FROM written;
    RETURN NULL;
END $$;
CREATE TRIGGER before_row BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION audit_row();
CREATE TRIGGER after_row AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION audit_row();
CREATE TRIGGER of_data AFTER UPDATE OF v ON t FOR EACH ROW EXECUTE FUNCTION audit_row();
CREATE TRIGGER inserts AFTER INSERT ON t REFERENCING NEW TABLE written EXECUTE FUNCTION audit_statement();
CREATE TRIGGER updates AFTER UPDATE ON t REFERENCING NEW TABLE written EXECUTE FUNCTION audit_statement();
CALL load('t', pairs('1x 2b 4d'), dry_run => true);
CALL load('t', pairs('1x 2b 4d'), effective_at => jan(2));
SELECT entry FROM audit ORDER BY entry COLLATE "C";

-- merge returns the row as stored, after a trigger changed it.
CALL new_history_table('loud');
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v := upper(NEW.v); RETURN NEW; END';
CREATE TRIGGER shout BEFORE INSERT ON loud FOR EACH ROW EXECUTE FUNCTION shout();
SELECT key, new_row FROM merge('loud', pairs('2b 1a')) ORDER BY key;
SELECT key, old_row, new_row FROM merge('loud', pairs('2y 1A 0z')) ORDER BY key;

-- A skipped insert, update or delete.
CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CALL new_history_table('skipping');
CALL load('skipping', pairs('1a 2b'));
CALL load('skipping', pairs('1a 2c'));
CREATE TRIGGER no_insert BEFORE INSERT ON skipping FOR EACH ROW WHEN (NEW.id = 4) EXECUTE FUNCTION skip();
CREATE TRIGGER no_change BEFORE UPDATE OR DELETE ON skipping FOR EACH ROW WHEN (OLD.id = 2) EXECUTE FUNCTION skip();
SELECT refused('09000', $$CALL load('skipping', pairs('1a 2c 3c 4d'))$$);
SELECT refused('09000', $$CALL load('skipping', pairs('1x 2x'))$$);
SELECT refused('09000', $$SELECT merge('skipping', pairs('1a'))$$);
SELECT refused('09000', $$SELECT undo('skipping', 2)$$);
SELECT refused('09000', $$SELECT erase('skipping', '{"id": 2}')$$);
SELECT refused('09000', $$SELECT prune('skipping', now())$$);
CREATE TABLE plain (id int PRIMARY KEY, v text);
SELECT register('plain', history => false);
CALL load('plain', pairs('1a 2b'));
CREATE TRIGGER no_change BEFORE UPDATE OR DELETE ON plain FOR EACH ROW EXECUTE FUNCTION skip();
SELECT refused('09000', $$CALL load('plain', pairs('1x'))$$);
SELECT refused('09000', $$CALL load('plain', pairs('1a'), missing => 'delete')$$);

-- A disabled trigger does not fire, and one enabled later does.
ALTER TABLE plain DISABLE TRIGGER no_change;
CALL load('plain', pairs('1x'));
ALTER TABLE plain ENABLE REPLICA TRIGGER no_change;
CALL load('plain', pairs('1y'));
SET session_replication_role = replica;
SELECT refused_quietly('09000', $$CALL load('plain', pairs('1z'))$$);
RESET session_replication_role;

-- Rules.
TRUNCATE audit;
CALL new_history_table('ruled');
CREATE RULE note_insert AS ON INSERT TO ruled DO ALSO INSERT INTO audit VALUES ('insert ' || NEW.v);
CREATE RULE note_update AS ON UPDATE TO ruled DO ALSO INSERT INTO audit VALUES ('close ' || OLD.v);
CALL load('ruled', pairs('1a'));
SELECT action, new_row FROM merge('ruled', pairs('1b'));
SELECT entry FROM audit ORDER BY 1;
CREATE RULE swallow AS ON INSERT TO ruled DO INSTEAD NOTHING;
SELECT refused('09000', $$CALL load('ruled', pairs('1c'))$$);
CREATE OR REPLACE RULE swallow AS ON INSERT TO ruled DO INSTEAD INSERT INTO audit VALUES (NEW.v);
SELECT refused('09000', $$CALL load('ruled', pairs('1c'))$$);

-- A run may start a run on another table, from a trigger or from its source, but not on its own.
CALL new_history_table('outer_table');
CALL new_history_table('inner_table');
CREATE FUNCTION forward() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM merge(TG_ARGV[0]::regclass, pairs(NEW.id || NEW.v), missing => 'keep');
    RETURN NULL;
END $$;
CREATE TRIGGER forward AFTER INSERT ON outer_table FOR EACH ROW EXECUTE FUNCTION forward('inner_table');
CALL load('outer_table', pairs('1a 2b'));
SELECT id, v FROM inner_table ORDER BY id;
CREATE OR REPLACE TRIGGER forward AFTER INSERT ON outer_table FOR EACH ROW EXECUTE FUNCTION forward('outer_table');
SELECT refused('55006', $$CALL load('outer_table', pairs('1x'))$$);
DROP TRIGGER forward ON outer_table;
SELECT action, new_row FROM merge('outer_table',
    $$SELECT key->>'id' AS id, action AS v FROM merge('inner_table', pairs('1z'))$$) ORDER BY key;
SELECT refused('55006', $q$CALL load('outer_table', $$SELECT run_id AS id FROM merge('outer_table', pairs('1z'))$$)$q$);
SELECT refused('55006', $q$CALL load('outer_table', $$SELECT undo('outer_table', 1) AS id$$)$q$);
SELECT refused('55006', $q$CALL load('outer_table', $$SELECT 1 AS id FROM unregister('outer_table')$$)$q$);
CALL load('outer_table', pairs('1z'));

-- A source that changes the target behind the run: the change is not lost.
CREATE FUNCTION meddle() RETURNS int LANGUAGE sql AS $$UPDATE inner_table SET v = 'meddled' WHERE is_current RETURNING id$$;
SELECT refused('27000', $$CALL load('inner_table', 'SELECT meddle() AS id, ''q'' AS v')$$);

\i :root/sql/support/teardown.psql
