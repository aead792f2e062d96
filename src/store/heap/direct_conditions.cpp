#include "store/heap/direct_conditions.h"

#include "base/settings.h"

namespace mh {
namespace {

// Foreign keys and deferrable constraints are triggers.
bool has_side_effects(Relation relation) {
    const TupleConstr *constraints = relation->rd_att->constr;
    return relation->trigdesc || relation->rd_rules || relation->rd_rel->relrowsecurity ||
           (constraints && compat::has_generated_columns(*constraints));
}

bool is_heap(Relation relation) {
    return relation->rd_rel->relkind == RELKIND_RELATION && relation->rd_rel->relam == HEAP_TABLE_AM_OID;
}

bool target_allows_it(const Target &target, Columns assigned) {
    // Replacing a row that the transaction cannot see would show it two current rows. SQL misses that row, and fails.
    if (target.sees_past_transaction)
        return false;
    const Table &table = target.table;
    const auto needs_sql = [&](int column) { return table.shape[column].attidentity == ATTRIBUTE_IDENTITY_ALWAYS; };
    const auto is_checked = [&](int column) {
        return needs_sql(column) || get_typtype(table.shape[column].atttypid) == TYPTYPE_DOMAIN;
    };
    return settings::direct_writes && !target.relation->rd_rel->relispartition && !has_side_effects(target.relation) &&
           std::ranges::none_of(assigned, needs_sql) && std::ranges::none_of(table.layout.all_columns(), is_checked);
}

bool is_laid_out_like(const Target::Partition &partition, const Shape &shape) {
    for (int column = 0; column < shape.width(); ++column)
        if (shape.exists(column) && partition.map->attnums[column] != column + 1)
            return false;
    return partition.relation->rd_att->natts == shape.width();
}

// A partition's constraint covers the keys of all its ancestors.
bool bounds_depend_on(Relation partition, Columns columns) {
    Bitmapset *used = nullptr;
    pull_varattnos(reinterpret_cast<Node *>(RelationGetPartitionQual(partition)), 1, &used);
    const auto is_used = [&](int column) {
        return bms_is_member(column + 1 - FirstLowInvalidHeapAttributeNumber, used);
    };
    constexpr int whole_row = -1;
    return is_used(whole_row) || std::ranges::any_of(columns, is_used);
}

}  // namespace

bool can_write_directly(const Target &target, Columns assigned) {
    return is_heap(target.relation) && target_allows_it(target, assigned);
}

bool can_change_partitions_directly(const Target &target, const WriteStep &step) {
    const auto allows_it = [&](const Target::Partition &partition) {
        // Nobody can add a trigger after this lock is ours.
        LockRelationOid(RelationGetRelid(partition.relation), RowExclusiveLock);
        return is_heap(partition.relation) && !has_side_effects(partition.relation) &&
               is_laid_out_like(partition, target.table.shape) && !bounds_depend_on(partition.relation, step.assigned);
    };
    return target.table.partitioned && step.operation != CMD_INSERT && target_allows_it(target, step.assigned) &&
           std::ranges::all_of(target.partitions(), allows_it);
}

}  // namespace mh
