// One SQL statement, run through SPI with the caller's privileges.
#pragma once

#include "base/control.h"
#include "rows/row.h"

namespace mh {

// Runs in memory that is reset after each row, and perhaps in parallel mode, where nothing may be written.
using RowHandler = FunctionRef<void(const Row &)>;
using SlotHandler = FunctionRef<void(TupleTableSlot *)>;

using Planner = FunctionRef<PlannedStmt *(Query *)>;
using PlanChooser = FunctionRef<PlannedStmt *(Query *, Planner)>;

// Rows that a statement reads as a table of this name, with the columns c0, c1, ...
class InputRows {
public:
    static constexpr const char *name = "merge_history_rows";

    explicit InputRows(TupleDesc descriptor);

    // Fill in `row`, then add it.
    Row row;
    void add() const { tuplestore_putvalues(store_, descriptor_, row.values, row.nulls); }
    void clear() const { tuplestore_clear(store_); }
    void release() const { tuplestore_end(store_); }

private:
    friend class Statement;

    TupleDesc descriptor_;
    Tuplestorestate *store_;
};

// Plans that live as long as the memory context that this was made in.
class PlanCache {
public:
    PlanCache();

    SPIPlanPtr find(const char *sql) const;
    bool keep(const char *sql, SPIPlanPtr plan);

private:
    struct Entry {
        const char *sql;
        SPIPlanPtr plan;
    };

    MemoryContext owner_ = CurrentMemoryContext;
    MemoryContextCallback on_delete_;
    Array<Entry> entries_;
};

// How a statement reaches its table. Statistics can be stale, so a join of a batch to a table is not left to them.
struct Route {
    enum Kind { planners_choice, by_index, by_ctid };

    Kind kind = planners_choice;
    Oid table = InvalidOid;  // if set, this table and its partitions may use no index but `index`
    Oid index = InvalidOid;
};

class Statement {
public:
    explicit Statement(const char *sql) : sql_(sql) {}

    Statement &with(Oid type, Datum value, bool null = false);
    Statement &with_texts(std::span<const NullableDatum> values);
    Statement &reading(const InputRows &input) { return set(input_, &input); }
    // One generic plan, made along `route` and kept in `cache`.
    Statement &planned_once(PlanCache &cache, Route route = {}) { return set(cache_, &cache).set(route_, route); }
    // Without compiling it, for a generated statement whose cost is not in its expressions.
    Statement &without_jit() { return set(without_jit_, true); }
    Statement &in_parallel(bool allowed = true) { return set(parallel_, allowed); }

    // It must outlive the statement's run.
    Statement &planned_by(PlanChooser chooser) { return set(chooser_, chooser); }

    // Parses and analyses; the statement must then be run before any that was prepared earlier.
    List *prepare();

    // The same, for a query's columns.
    TupleDesc describe();
    // The same, only to raise its errors.
    void check_only();

    // Each returns the number of rows. This one reads with the active snapshot.
    uint64 read(RowHandler handle);
    // The same, for a handler that need not take each row apart.
    uint64 read_slots(SlotHandler handle);
    // Takes a new snapshot, as SQL does.
    uint64 run();
    // The same, but AFTER triggers wait for the caller's AfterTriggerEndQuery.
    uint64 write(RowHandler handle_returned);

private:
    template <typename T>
    Statement &set(T &field, T value) {
        field = value;
        return *this;
    }
    uint64 execute(Work body);
    ParamListInfo parameters() const;

    const char *sql_;
    Array<Oid> types_;
    Array<Datum> values_;
    Array<char> nulls_;
    const InputRows *input_ = nullptr;
    PlanCache *cache_ = nullptr;
    Route route_;
    PlanChooser chooser_;
    bool without_jit_ = false;
    bool parallel_ = false;
    SPIPlanPtr plan_ = nullptr;
    bool plan_is_kept_ = false;
};

}  // namespace mh
