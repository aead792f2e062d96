-- Partitioned targets: by key, by another column, by flag and by valid_to.
\set topic partitions
\getenv root PG_ABS_SRCDIR
\i :root/sql/support/setup.psql

CREATE FUNCTION play(target regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM merge(target, pairs('1a 2b 3a 4b'), effective_at => jan(1));
    PERFORM merge(target, pairs('1b 2b 3a'), effective_at => jan(2));
    SET LOCAL merge_history.find_rows = lookup;
    PERFORM merge(target, pairs('2a 3a 4b'), effective_at => jan(3), missing => 'keep');
    RETURN QUERY EXECUTE format(
        'SELECT concat_ws('' '', tableoid::regclass, id, v, run_id, closed_run_id) FROM %s ORDER BY id, run_id', target);
    RETURN QUERY SELECT problem FROM verify(target);
    RETURN QUERY SELECT indexes_of(target);
    ASSERT (SELECT count(*) FROM changes(target, 2, 3)) = 4;
    ASSERT undo(target, 3) = 1;
    ASSERT erase(target, '{"id": 1}') = 2;
    ASSERT prune(target, jan(2)) = 1;
    ASSERT same_rows(format('SELECT id, v FROM %s t WHERE as_of(t, now())', target), pairs('2b 3a'));
END $$;
CALL new_history_table('model');

-- Each ctid repeats across the partitions, one of which has its columns in another order.
CREATE TABLE by_key (id int, v text) PARTITION BY LIST (id);
CREATE TABLE key_odd PARTITION OF by_key FOR VALUES IN (1, 3);
CREATE TABLE key_even (gone int, v text, id int);
ALTER TABLE key_even DROP gone;
ALTER TABLE by_key ATTACH PARTITION key_even FOR VALUES IN (2, 4);
SELECT register('by_key', key => '{id}');
SELECT play('by_key');
SELECT refused_quietly('23514', $$CALL load('by_key', pairs('5a'), missing => 'keep')$$);

-- PostgreSQL allows no unique index on the key here.
CREATE TABLE by_value (LIKE model) PARTITION BY LIST (v);
CREATE TABLE value_a PARTITION OF by_value FOR VALUES IN ('a');
CREATE TABLE value_rest PARTITION OF by_value DEFAULT PARTITION BY HASH (id);
CREATE TABLE value_rest_0 PARTITION OF value_rest FOR VALUES WITH (MODULUS 1, REMAINDER 0);
SELECT register('by_value', key => '{id}');
SELECT play('by_value');

CREATE TABLE by_flag (LIKE model) PARTITION BY LIST (is_current);
CREATE TABLE flag_live PARTITION OF by_flag FOR VALUES IN (true);
CREATE TABLE flag_past PARTITION OF by_flag FOR VALUES IN (false);
SELECT register('by_flag', key => '{id}');
SELECT play('by_flag');

-- A closed version moves partition, once.
CREATE TABLE by_end (LIKE model) PARTITION BY RANGE (valid_to);
CREATE TABLE end_early PARTITION OF by_end FOR VALUES FROM (MINVALUE) TO ('2024-01-03');
CREATE TABLE end_late PARTITION OF by_end FOR VALUES FROM ('2024-01-03') TO ('infinity');
CREATE TABLE end_open PARTITION OF by_end FOR VALUES FROM ('infinity') TO (MAXVALUE);
SELECT register('by_end', key => '{id}', open_end => 'infinity');
SELECT play('by_end');
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% % %', TG_OP, TG_TABLE_NAME, coalesce(NEW.v, OLD.v);
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON by_end FOR EACH ROW EXECUTE FUNCTION announce();
CALL load('by_end', pairs('2z 3a'));

-- With no unique index, two current rows can get in: register, a run and verify all notice.
INSERT INTO by_value VALUES (2, 'a', jan(1), NULL, true, 1, NULL);
SELECT refused('23505', $$SELECT register('by_value', key => '{id}', overwrite => '{v}')$$);
SELECT refused('23505', $$CALL load('by_value', pairs('2c 3a'))$$);
SET merge_history.find_rows = lookup;
SELECT refused('23505', $$CALL load('by_value', pairs('2c'), missing => 'keep')$$);
RESET merge_history.find_rows;
SELECT problem, key FROM verify('by_value') ORDER BY 1;

-- In a plain table an update moves the row.
CREATE TABLE plain (id int, v text) PARTITION BY LIST (v);
SELECT register('plain', key => '{id}', history => false);
CALL load('plain', pairs(''));
CREATE TABLE plain_a PARTITION OF plain FOR VALUES IN ('a');
CREATE TABLE plain_b PARTITION OF plain FOR VALUES IN ('b');
CALL load('plain', pairs('1a 2b 3a 4b'));
SELECT action, old_row, new_row FROM merge('plain', pairs('1b 2a 3a'), missing => 'delete') ORDER BY key;
SELECT tableoid::regclass, * FROM plain ORDER BY id;

-- A partition is not a target through its parent's registration; registered alone, its bounds hold.
SELECT refused('55000', $$CALL load('key_odd', pairs('1a'))$$);
CREATE TABLE whole (LIKE model) PARTITION BY LIST (id);
CREATE TABLE part PARTITION OF whole FOR VALUES IN (1);
SELECT register('part', key => '{id}');
SELECT refused_quietly('23514', $$CALL load('part', pairs('1a 2b'))$$);

-- Nor is a unique index possible with an expression as the partition key, or below a first level that would allow one.
CREATE TABLE by_expression (LIKE model) PARTITION BY LIST ((id % 2));
CREATE TABLE expression_rest PARTITION OF by_expression DEFAULT;
CREATE TABLE nested (LIKE model) PARTITION BY LIST (id);
CREATE TABLE nested_keys PARTITION OF nested DEFAULT PARTITION BY RANGE (valid_from);
CREATE TABLE nested_rest PARTITION OF nested_keys DEFAULT;
SELECT register('by_expression', key => '{id}'), register('nested', key => '{id}');
SELECT play('by_expression');
SELECT play('nested');

-- Late events move versions between partitions.
CREATE TABLE feed (id int, at timestamptz, since timestamptz, until timestamptz) PARTITION BY RANGE (until);
CREATE TABLE feed_early PARTITION OF feed FOR VALUES FROM (MINVALUE) TO ('2024-01-05');
CREATE TABLE feed_rest PARTITION OF feed DEFAULT;
SELECT register('feed', key => '{id}', order_column => 'at', event_time => true, valid_from_column => 'since', valid_to_column => 'until');
SELECT m.action FROM unnest('{1,9,3}'::text[]) day, merge('feed', 'SELECT 1 AS id, jan($1::int) AS at', params => ARRAY[day]) m;
SELECT tableoid::regclass, since, until FROM feed ORDER BY at;

-- A partition's own constraint can forbid a second version, unless closed versions leave that partition.
CREATE TABLE strict (id int, v text) PARTITION BY LIST (id);
CREATE TABLE strict_rest PARTITION OF strict (PRIMARY KEY (id)) DEFAULT;
SELECT refused('22023', $$SELECT register('strict', key => '{id}')$$);
ALTER TABLE flag_live ADD PRIMARY KEY (id);
SELECT register('by_flag', key => '{id}');
CALL load('by_flag', pairs('2z 3a'));

-- Partitions are updated directly, but not if a row could move at any level, or if one of them has a trigger.
CREATE TABLE levels (id int, region int, v text) PARTITION BY LIST (region);
CREATE TABLE levels_1 PARTITION OF levels FOR VALUES IN (1) PARTITION BY HASH (id);
CREATE TABLE levels_1_all PARTITION OF levels_1 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE levels_2 PARTITION OF levels FOR VALUES IN (2);
ALTER TABLE levels_1_all ADD CONSTRAINT short CHECK (length(v) < 3);
SELECT register('levels', key => '{id}', history => false);
INSERT INTO levels VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 2, 'c');
SELECT refused_quietly('23514', $$CALL load('levels', 'SELECT 1 AS id, ''long'' AS v', missing => 'keep')$$);
\set VERBOSITY terse
SET merge_history.explain = on;
SELECT count(*) FROM merge('levels', pairs('1x 2y'), missing => 'delete');
SELECT count(*) FROM merge('levels', 'SELECT 1 AS id, 2 AS region', missing => 'keep');
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.v := upper(NEW.v); RETURN NEW; END $$;
CREATE TRIGGER shout BEFORE UPDATE ON levels_2 FOR EACH ROW EXECUTE FUNCTION shout();
SELECT count(*) FROM merge('levels', pairs('2z'), missing => 'keep');
SELECT tableoid::regclass, * FROM levels ORDER BY id;

\i :root/sql/support/teardown.psql
