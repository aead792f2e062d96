#include "store/heap/gate.h"

#include "base/settings.h"
#include "query/fragments.h"
#include "query/reach.h"

namespace mh {
namespace {

bool is_heap(Relation relation) {
    return relation->rd_rel->relkind == RELKIND_RELATION && relation->rd_rel->relam == HEAP_TABLE_AM_OID;
}

bool all_members(Oid table, bool (*test)(Relation)) {
    return std::ranges::all_of(members_of(table, AccessShareLock), [&](Oid oid) {
        Relation member = table_open(oid, NoLock);
        const bool passes = test(member);
        table_close(member, NoLock);
        return passes;
    });
}

void add_index(ReachOf &reach, Relation index) {
    const Oid oid = RelationGetRelid(index);
    reach.stored_expression(INDEXRELID, oid, Anum_pg_index_indexprs);
    reach.stored_expression(INDEXRELID, oid, Anum_pg_index_indpred);
    const int keys = index->rd_index->indnkeyatts;
    for (const Oid support : std::span(index->rd_support, static_cast<size_t>(keys) * index->rd_indam->amsupport))
        reach.function(support);
    // Arrays, rows and ranges compare by what they hold.
    for (int key = 0; key < keys; ++key)
        reach.type(TupleDescAttr(index->rd_att, key)->atttypid);
    if (!index->rd_index->indisexclusion)
        return;
    Oid *operators = nullptr;
    Oid *functions = nullptr;
    uint16 *strategies = nullptr;
    RelationGetExclusionInfo(index, &operators, &functions, &strategies);
    for (const Oid function : std::span(functions, keys))
        reach.function(function);
}

// What a write evaluates for each row, and what the planner simplifies for any query on the table.
void add_checks_and_indexes(ReachOf &reach, Relation relation) {
    const TupleConstr *constraints = relation->rd_att->constr;
    for (int check = 0; constraints && check < constraints->num_check; ++check)
        reach.expression(stringToNode(constraints->check[check].ccbin));
    for (const Oid oid : oids_in(RelationGetIndexList(relation))) {
        Relation index = index_open(oid, AccessShareLock);
        add_index(reach, index);
        index_close(index, AccessShareLock);
    }
}

void add_column_types(ReachOf &reach, Relation relation) {
    for (int column = 0; column < relation->rd_att->natts; ++column)
        reach.type(TupleDescAttr(relation->rd_att, column)->atttypid);
}

// A column without a default shows NULL to its domain.
void add_defaults(ReachOf &reach, const Target &target, Columns assigned) {
    for (const int column : target.table.data_columns)
        if (!contains(assigned, column))
            reach.expression(build_column_default(target.relation, column + 1))
                .type(target.table.shape[column].atttypid);
}

bool is_safe_in_parallel_mode(Relation relation) {
    ReachOf reach;
    add_column_types(reach, relation);
    add_checks_and_indexes(reach, relation);
    for (const Oid statistics : oids_in(RelationGetStatExtList(relation)))
        reach.stored_expression(STATEXTOID, statistics, Anum_pg_statistic_ext_stxexprs);
    if (relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) {
        reach.stored_expression(PARTRELID, RelationGetRelid(relation), Anum_pg_partitioned_table_partexprs);
        const PartitionKeyData *key = RelationGetPartitionKey(relation);
        for (const FmgrInfo &support : std::span(key->partsupfunc, key->partnatts))
            reach.function(support.fn_oid);
    }
    return reach.is_within(Reach::arguments);
}

// Whether SQL would do nothing for a row but check it, store it and index it. Foreign keys and deferrable constraints
// are triggers.
bool only_stores_rows(Relation relation) {
    const TriggerDesc *triggers = relation->trigdesc;
    const auto is_for_truncate = [](const Trigger &trigger) {
        return (trigger.tgtype & TRIGGER_TYPE_EVENT_MASK) == TRIGGER_TYPE_TRUNCATE;
    };
    const TupleConstr *constraints = relation->rd_att->constr;
    return (!triggers || std::ranges::all_of(std::span(triggers->triggers, triggers->numtriggers), is_for_truncate)) &&
           !relation->rd_rules && !relation->rd_rel->relrowsecurity &&
           !(constraints && compat::has_generated_columns(*constraints));
}

// Rows are checked a batch at a time, and indexed later still, so no function may look at the table meanwhile.
bool takes_direct_writes(Relation relation, ReachOf &reach) {
    if (!is_heap(relation) || !only_stores_rows(relation))
        return false;
    add_checks_and_indexes(reach, relation);
    return reach.is_within(Reach::session);
}

// An extension on the permission hook, such as pgaudit, is owed each statement. Calling the hook alone would not do:
// pgaudit files what it hears under the statement that is running, which would be the caller's.
bool is_unwatched() { return !ExecutorCheckPerms_hook; }

// Whether SQL would show every row that a snapshot sees, and tell nobody.
bool can_read_directly(Relation relation) {
    return settings::shortcuts && is_unwatched() && is_heap(relation) && !relation->rd_rel->relrowsecurity;
}

bool target_allows_writes(const Target &target, Columns assigned) {
    // Replacing a row that the transaction cannot see would show it two current rows. SQL misses that row, and fails.
    if (!settings::shortcuts || !settings::direct_writes || !is_unwatched() || target.sees_past_transaction)
        return false;
    const Table &table = target.table;
    const auto needs_sql = [&](int column) { return table.shape[column].attidentity == ATTRIBUTE_IDENTITY_ALWAYS; };
    const auto is_checked = [&](int column) {
        return needs_sql(column) || get_typtype(table.shape[column].atttypid) == TYPTYPE_DOMAIN;
    };
    return !target.relation->rd_rel->relispartition && std::ranges::none_of(assigned, needs_sql) &&
           std::ranges::none_of(table.layout.all_columns(), is_checked);
}

bool is_laid_out_like(const Target::Partition &partition, const Shape &shape) {
    for (int column = 0; column < shape.width(); ++column)
        if (shape.exists(column) && partition.map->attnums[column] != column + 1)
            return false;
    return partition.relation->rd_att->natts == shape.width();
}

}  // namespace

bool can_fetch_directly(const Target &target) {
    return settings::shortcuts && all_members(target.table.oid, [](Relation member) {
               return is_heap(member) || member->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
           });
}

bool can_probe_directly(const Target &target) {
    // An insert into a unique index marks the entries of dead rows, which probes do not.
    if (!can_read_directly(target.relation) || !target.table.indexes.current_is_unique)
        return false;
    // REINDEX CONCURRENTLY may have replaced it.
    return get_index_isvalid(target.table.indexes.current);
}

bool can_tally(const Target &target, Relation source, const Packer &packer) {
    // A cast can depend on settings. Without a unique index, a key's second current row must be found.
    return can_read_directly(source) && can_read_directly(target.relation) && source != target.relation &&
           !packer.converts() && target.table.hashes_keys && target.table.indexes.current_is_unique;
}

bool can_tally_in_parallel(const Target &target, Relation source) {
    return !RelationUsesLocalBuffers(source) && !RelationUsesLocalBuffers(target.relation) &&
           can_enter_parallel_mode(target.table.oid);
}

bool can_copy_tuples(const Packer &packer) { return settings::shortcuts && packer.takes_leading_columns(); }

bool can_enter_parallel_mode(Oid table) { return settings::shortcuts && all_members(table, is_safe_in_parallel_mode); }

bool can_pack_in_parallel(const Packer &packer) {
    return packer.is_parallel_safe() && can_enter_parallel_mode(packer.packing().rule.table);
}

bool can_write_directly(const Target &target, Columns assigned) {
    if (!target_allows_writes(target, assigned))
        return false;
    ReachOf reach;
    add_defaults(reach, target, assigned);
    return takes_direct_writes(target.relation, reach);
}

bool can_change_partitions_directly(const Target &target, const WriteStep &step) {
    ReachOf reach;
    const auto allows_it = [&](const Target::Partition &partition) {
        // Nobody can add a trigger after this lock is ours.
        LockRelationOid(RelationGetRelid(partition.relation), RowExclusiveLock);
        // A partition's constraint covers the keys of all its ancestors.
        return takes_direct_writes(partition.relation, reach) && is_laid_out_like(partition, target.table.shape) &&
               !reads_any(RelationGetPartitionQual(partition.relation), step.assigned);
    };
    return target.table.partitioned && step.operation != CMD_INSERT && target_allows_writes(target, step.assigned) &&
           only_stores_rows(target.relation) && std::ranges::all_of(target.partitions(), allows_it);
}

bool can_hand_over_index(const Target &target, Relation index) {
    const FormData_pg_index &form = *index->rd_index;
    // Other unique indexes must see each row when it is written, as updates can change their columns.
    if (index->rd_rel->relam != BTREE_AM_OID || !form.indisvalid || form.indisexclusion ||
        RelationGetIndexExpressions(index) ||
        (form.indisunique && RelationGetRelid(index) != target.table.indexes.current))
        return false;
    ReachOf reach;
    add_index(reach, index);
    return reach.is_within(Reach::arguments);
}

bool can_insert_in_parallel_mode(const Target &target, Columns assigned) {
    ReachOf reach;
    add_defaults(reach, target, assigned);
    add_column_types(reach, target.relation);
    // The rows that merge() returns try such a cast in a subtransaction.
    return reach.is_within(Reach::arguments) && !reach.has_json_cast() && can_enter_parallel_mode(target.table.oid);
}

}  // namespace mh
