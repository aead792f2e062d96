// One SQL statement, run through SPI with the caller's privileges.
#pragma once

#include "query/binding.h"
#include "query/kept_query.h"
#include "query/steering.h"

namespace mh {

// Runs in memory that is reset after each row, and perhaps in parallel mode, where nothing may be written.
using RowHandler = FunctionRef<void(const Row &)>;
using SlotHandler = FunctionRef<void(TupleTableSlot *)>;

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

inline const char *input_column(size_t position) { return psprintf("%s.c%zu", InputRows::name, position); }

// Plans that live as long as the memory context that this was made in.
class PlanCache {
public:
    PlanCache();

    SPIPlanPtr find(const char *sql) const;
    void keep(const char *sql, SPIPlanPtr plan);

private:
    struct Entry {
        const char *sql;
        SPIPlanPtr plan;
    };

    MemoryContext owner_ = CurrentMemoryContext;
    MemoryContextCallback on_delete_;
    Array<Entry> entries_;
};

class Statement {
public:
    explicit Statement(const char *sql) : sql_(sql) {}

    // The relations that it may name. With a shape, the columns must still have those names.
    Statement &on(Oid relation);
    Statement &on(Oid relation, const Shape &shape);
    // The next columns of its result. No row is handed on unless all are declared, and are of these types.
    Statement &returning(Oid type);
    Statement &returning(const Shape &shape, Columns columns);

    Statement &with(Oid type, Datum value, bool null = false);
    // For a statement that holds a caller's SQL, which may read any table.
    Statement &with_texts(std::span<const NullableDatum> values);
    Statement &reading(const InputRows &input) { return set(input_, &input); }
    // One generic plan, made along `route` and kept in `cache`.
    Statement &planned_once(PlanCache &cache, Route route = {}) {
        return set(cache_, &cache).set(steering_.route, route).set(steering_.generic, true).without_jit();
    }
    // For a caller's query, without input rows.
    Statement &kept_in(KeptQuery &kept) { return set(kept_, &kept); }
    // Without compiling it, for a generated statement whose cost is not in its expressions.
    Statement &without_jit() { return set(steering_.jit, false); }
    Statement &in_parallel(bool allowed = true) { return set(parallel_, allowed); }

    // It must outlive the statement's run.
    Statement &planned_by(PlanChooser chooser) { return set(steering_.choose, chooser); }

    // Parses and analyses; the statement must then be run before any that was prepared earlier.
    List *prepare();

    // The same, for a query's columns, which then count as declared.
    TupleDesc describe();
    // The same, only to raise its errors.
    void check_only();

    // Of a prepared statement. Null if it is more than one, or if something that it depends on has changed.
    const Query *analysed() const;
    bool was_analysed_again() const { return binding_.analyses > 1; }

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
    CachedPlanSource *source() const { return &source_of(plan_); }
    void check_result(TupleDesc result) const;

    const char *sql_;
    Binding binding_;
    Array<Oid> result_types_;
    Array<Oid> types_;
    Array<Datum> values_;
    Array<char> nulls_;
    const InputRows *input_ = nullptr;
    PlanCache *cache_ = nullptr;
    KeptQuery *kept_ = nullptr;
    Steering steering_;
    bool parallel_ = false;
    SPIPlanPtr plan_ = nullptr;
};

}  // namespace mh
