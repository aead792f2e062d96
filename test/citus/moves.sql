-- Shards that move or split, a new node, and a table that stops being distributed: each night must still equal the twin's.
CREATE TABLE nightly (id int, v text, seen int);
SELECT create_distributed_table('nightly', 'id', colocate_with => 'none');
ALTER TABLE nightly REPLICA IDENTITY FULL;
INSERT INTO nightly SELECT g, 'first', 0 FROM generate_series(1, 200) g;
CALL on_both('CREATE TABLE @item (gone int, id int, v text, seen int)');
CALL on_both('ALTER TABLE @item DROP gone, REPLICA IDENTITY FULL');
SELECT create_distributed_table('far.item', 'id', colocate_with => 'nightly');
CALL on_both($$SELECT merge_history.register('@item', key => '{id}', order_column => 'seen')$$);
CALL alike('200', $$SELECT * FROM merge_history.merge('@item', 'nightly', effective_at => jan(1))$$);
CALL alike('1', $$SELECT * FROM merge_history.merge('@item', rows => '[{"id": 200, "seen": 99}]', delete_when => 'true', effective_at => jan(1))$$);
CALL alike('1', $$SELECT * FROM merge_history.merge('@item', rows => '[{"id": 1, "v": "corrected"}]', restate => true, effective_at => jan(1),
    effective_until => 'infinity')$$);

-- Every key changes, except the one whose delete is remembered.
CREATE PROCEDURE night(day int) LANGUAGE plpgsql AS $$
BEGIN
    UPDATE nightly SET seen = day;
    CALL alike('199', format($q$SELECT * FROM merge_history.merge('@item', 'nightly', effective_at => jan(%s))$q$, day));
    CALL same_history('item', 200 + 199 * (day - 1));
    CALL alike('200', 'SELECT * FROM merge_history.known_at_run(NULL::@item, 1)');
    CALL alike('1', $q$SELECT * FROM @item i WHERE id = 7 AND merge_history.as_of(i, date '2024-01-01')$q$);
END $$;
CREATE VIEW first_shard AS
SELECT shardid, shardminvalue::int AS first_hash, nodeid FROM pg_dist_shard JOIN pg_dist_placement USING (shardid) JOIN pg_dist_node USING (groupid)
WHERE logicalrelid = 'far.item'::regclass ORDER BY 2 LIMIT 1;

SELECT citus_move_shard_placement(shardid, nodeid, (SELECT min(n.nodeid) FROM pg_dist_node n WHERE groupid > 0 AND n.nodeid <> s.nodeid),
    'block_writes') FROM first_shard s;
CALL night(2);
SELECT citus_split_shard_by_split_points(shardid, ARRAY[(first_hash + 500000000)::text], ARRAY[nodeid, nodeid], 'block_writes') FROM first_shard;
CALL night(3);
SELECT isolate_tenant_to_new_shard('far.item', 150, 'CASCADE', 'block_writes');
CALL night(4);
SELECT citus_add_node(:'new_node', :PORT);
SELECT rebalance_table_shards('far.item', shard_transfer_mode => 'force_logical');
DO $$ BEGIN ASSERT (SELECT count(DISTINCT nodename) FROM citus_shards WHERE table_name = 'far.item'::regclass) = 3; END $$;
CALL night(5);

-- These three put a new table in the old one's place.
DROP VIEW first_shard;
SELECT alter_distributed_table('far.item', shard_count => 3, cascade_to_colocated => true);
CALL night(6);
SELECT alter_distributed_table('far.item', shard_count => 5, cascade_to_colocated => false);
CALL night(7);
SELECT undistribute_table('far.item');
CALL alike('200', 'SELECT * FROM merge_history.known_at_run(NULL::@item, 1)');
CALL night(8);
CALL alike('42703', $$SELECT * FROM merge_history.merge('@item', 'SELECT id, seen FROM nightly')$$);
CALL alike('1', $$SELECT merge_history.undo('@item', 2)$$);
CALL same_history('item', 200);
DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid::text LIKE 'far.item%'); END $$;
