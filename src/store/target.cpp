#include "store/target.h"

#include "table/other_extensions.h"

namespace mh {
namespace {

bool is_hidden_from(Snapshot snapshot, TransactionId writer) {
    return TransactionIdIsNormal(writer) && !TransactionIdIsCurrentTransactionId(writer) &&
           XidInMVCCSnapshot(writer, snapshot);
}

}  // namespace

void raise_concurrent_change(const Table &table, const char *what_happened) {
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not serialize access to table \"%s\" due to a concurrent change", table.name),
            errdetail("%s", what_happened), errhint("Retry the transaction."));
}

void Target::open(Oid table, bool writing, Progress &progress, FunctionRef<void(Target &)> body) {
    LockRelationOid(table, writing ? RowExclusiveLock : AccessShareLock);
    refuse_table_of_other_extension(table);
    // Without a unique index, another writer's insert of the same key would go unnoticed.
    if (writing && !registered_table(table).indexes.current_is_unique) {
        LockRelationOid(table, ShareRowExclusiveLock);
        refuse_foreign_partitions(table, ShareRowExclusiveLock);
    }
    Target target(registered_table(table), progress);
    CommandCounterIncrement();
    with_snapshot(GetTransactionSnapshot(), [&] {
        target.take_snapshot(writing);
        body(target);
        target.close();
    });
}

Target::Target(const Table &described, Progress &shown)
    : table(described),
      progress(shown),
      relation(table_open(table.oid, NoLock)),
      log(end_of_log(table.registration)),
      fetched_(table.shape.new_row()) {
    refuse_inheritance_parent(relation);
    if (!table.partitioned)
        partitions_.push({relation, nullptr, nullptr});
}

void Target::take_snapshot(bool writing) {
    Snapshot reading = GetActiveSnapshot();
    if (writing && IsolationUsesXactSnapshot()) {
        if (is_hidden_from(reading, log.written_by) || is_hidden_from(reading, writer_of_registration(table.oid)))
            raise_concurrent_change(table,
                                    "Another run on the table committed after this transaction's snapshot was taken.");
        // No index would stop us from doubling a row that was inserted before we locked writers out.
        sees_past_transaction = !table.indexes.current_is_unique;
        if (sees_past_transaction)
            reading = GetLatestSnapshot();
    }
    // A copy of its own: the active snapshot is shared with the statements that we run.
    PushCopiedSnapshot(reading);
    snapshot = RegisterSnapshot(GetActiveSnapshot());
    PopActiveSnapshot();
}

void Target::close() {
    for (const Partition &partition : partitions_) {
        if (partition.slot)
            ExecDropSingleTupleTableSlot(partition.slot);
        if (partition.relation != relation)
            table_close(partition.relation, NoLock);
    }
    table_close(relation, NoLock);
    UnregisterSnapshot(snapshot);
}

size_t Target::partition_number(Oid partition) {
    const Numbered *place = std::ranges::lower_bound(numbers_, partition, {}, &Numbered::partition);
    if (place != numbers_.end() && place->partition == partition)
        return place->number;

    const size_t number = partitions_.size();
    if (number > 0xffff)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("table \"%s\" has rows in more than 65536 partitions", table.name));
    if (get_rel_relkind(partition) != RELKIND_RELATION)
        refuse_foreign_partitions(table.oid, NoLock);
    in_context(owner_, [&] {
        Relation opened = table_open(partition, AccessShareLock);
        partitions_.push({opened, nullptr, compat::partition_map(opened->rd_att, relation->rd_att)});
    });
    const auto before = place - numbers_.begin();
    numbers_.push({partition, number});
    std::rotate(numbers_.begin() + before, numbers_.end() - 1, numbers_.end());
    return number;
}

void Target::read(Statement &statement, Columns columns, FunctionRef<void(const Row &, Handle, const Row &)> visit) {
    const Row row = table.shape.new_row();
    const int first = address_width();
    with_snapshot(snapshot, [&] {
        statement.on(table.oid, table.shape).read([&](const Row &result) {
            row.scatter(columns, result, first);
            visit(row, locate(handle_at(result.values[0]), DatumGetObjectId(result.values[first - 1])), result);
        });
    });
}

TupleTableSlot *Target::load(Handle handle, Snapshot visible_to) {
    Partition &partition = partitions_[partition_number_of(handle)];
    if (!partition.slot)
        partition.slot = in_context(owner_, [&] { return table_slot_create(partition.relation, nullptr); });
    // One pinned page at a time, however many partitions there are.
    if (last_loaded_ && last_loaded_ != partition.slot)
        ExecClearTuple(last_loaded_);
    last_loaded_ = partition.slot;
    ItemPointerData ctid = ctid_of(handle);
    return table_tuple_fetch_row_version(partition.relation, &ctid, visible_to, partition.slot) ? partition.slot
                                                                                                : nullptr;
}

const Row &Target::fetch(Handle handle) {
    // Our snapshot keeps the row from being vacuumed.
    TupleTableSlot *slot = load(handle, SnapshotAny);
    if (!slot)
        elog(ERROR, "a row of table \"%s\" vanished", table.name);
    const AttrMap *map = partitions_[partition_number_of(handle)].map;
    if (!map)
        return fetched_ = row_of(slot);
    const Row stored = row_of(slot);
    for (int column = 0; column < map->maplen; ++column)
        if (map->attnums[column] > 0)
            fetched_.copy(column, stored, map->attnums[column] - 1);
    return fetched_;
}

void Target::lock(Handle handle) {
    ItemPointerData ctid = ctid_of(handle);
    TM_FailureData failure;
    if (table_tuple_lock(partitions_[partition_number_of(handle)].relation, &ctid, snapshot, load(handle, SnapshotAny),
                         GetCurrentCommandId(true), LockTupleExclusive, LockWaitBlock, 0, &failure) != TM_Ok)
        raise_concurrent_update(table);
}

bool Target::changed_by_others(Handle handle) {
    const bool replaced = !load(handle, SnapshotSelf);
    TupleTableSlot *slot = load(handle, SnapshotAny);
    if (!slot || !TTS_IS_BUFFERTUPLE(slot))
        return replaced;
    HeapTupleHeader row = ExecFetchSlotHeapTuple(slot, false, nullptr)->t_data;
    return (replaced && !TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetUpdateXid(row))) ||
           is_hidden_from(GetTransactionSnapshot(), HeapTupleHeaderGetXmin(row));
}

double Target::estimate_rows() {
    constexpr double usual_rows_per_page = 60;
    double rows = 0;
    for (const Oid oid : members_of(table.oid, AccessShareLock)) {
        Relation member = table_open(oid, NoLock);
        const FormData_pg_class &known = *member->rd_rel;
        const double density = known.relpages > 0 && known.reltuples > 0
                                   ? known.reltuples / static_cast<double>(known.relpages)
                                   : usual_rows_per_page;
        if (known.relkind == RELKIND_RELATION)
            rows += density * RelationGetNumberOfBlocks(member);
        table_close(member, NoLock);
    }
    return rows;
}

}  // namespace mh
