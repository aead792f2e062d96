// A registered table while one call works on it: locked, with its snapshot, and with its rows' addresses.
#pragma once

#include "base/progress.h"
#include "catalog/run_log.h"
#include "store/address.h"
#include "table/table.h"

namespace mh {

using StoredRowHandler = FunctionRef<void(const Row &, Handle)>;

class Target {
public:
    struct Partition {
        Relation relation;
        TupleTableSlot *slot;
        AttrMap *map;
    };

    // With `writing`, the caller has the table's turn. The transaction's snapshot is active during `body`.
    static void open(Oid table, bool writing, Progress &progress, FunctionRef<void(Target &)> body);

    // The select list that gives a row's address.
    const char *address_sql() const { return table.partitioned ? "ctid, tableoid" : "ctid"; }
    int address_width() const { return table.partitioned ? 2 : 1; }
    // `partition` is not read unless the table is partitioned.
    Handle locate(Handle ctid, Oid partition) {
        return table.partitioned ? in_partition(ctid, partition_number(partition)) : ctid;
    }
    Oid partition_of(Handle handle) const {
        return RelationGetRelid(partitions_[partition_number_of(handle)].relation);
    }

    // Those that rows were located in, by their number; or the table itself.
    std::span<const Partition> partitions() const { return partitions_; }

    // Declares that `statement` selects address_sql() and then `columns`.
    Statement &declare(Statement &statement, Columns columns) const {
        statement.returning(TIDOID);
        return (table.partitioned ? statement.returning(OIDOID) : statement).returning(table.shape, columns);
    }
    // Runs `statement`, which selects address_sql() and then `columns`, and perhaps more, which `result` holds.
    void read(Statement &statement, Columns columns, FunctionRef<void(const Row &, Handle, const Row &result)> visit);
    // The whole row as this call's snapshot found it, even if it has been replaced since. Good until the next call.
    const Row &fetch(Handle handle);
    // Waits for others' locks on the row, and keeps them off it.
    void lock(Handle handle);
    // Whether another transaction has written the row where this one's statements cannot follow.
    bool changed_by_others(Handle handle);

    // From the table's real size and its last known density.
    double estimate_rows();

    const Table &table;
    Progress &progress;
    Relation relation;
    LogEnd log;
    Snapshot snapshot = nullptr;
    bool sees_past_transaction = false;  // whether that snapshot is newer than the one that SQL would write with

private:
    struct Numbered {
        Oid partition;
        size_t number;
    };

    Target(const Table &described, Progress &shown);
    void take_snapshot(bool writing);
    void close();
    size_t partition_number(Oid partition);
    TupleTableSlot *load(Handle handle, Snapshot visible_to);

    MemoryContext owner_ = CurrentMemoryContext;
    Array<Partition> partitions_;
    Array<Numbered> numbers_;  // in the order of the OIDs
    TupleTableSlot *last_loaded_ = nullptr;
    Row fetched_;
};

[[noreturn]] void raise_concurrent_change(const Table &table, const char *what_happened);
[[noreturn]] inline void raise_concurrent_update(const Table &table) {
    raise_concurrent_change(table, "Another transaction has updated or deleted a row that was to be changed.");
}

}  // namespace mh
