// Writes and reads the rows of a table's companions.
#pragma once

#include "catalog/run_log.h"
#include "rows/column_set.h"
#include "store/companion.h"

namespace mh {

// Collects a call's additions, and writes them at its end.
class CompanionWriter {
public:
    explicit CompanionWriter(const Table &table) : table_(table) {}

    void add(Companion companion, const Row &row, ColumnSet skips, const LoggedRun &run);
    void overwrite_kept(const Row &row);
    void write() const;

private:
    struct Waiting {
        Array<int> columns;
        InputRows rows;
    };

    Waiting *start(Columns columns, std::initializer_list<Oid> more) const;
    void write_overwritten(Oid companion, const char *name) const;

    MemoryContext owner_ = CurrentMemoryContext;
    const Table &table_;
    std::array<Waiting *, companion_count> added_{};
    Waiting *overwritten_ = nullptr;  // each row ends with its key's pattern of NULLs
    Array<uint64> overwritten_patterns_;
};

// The value of companion_column::skipped.
ColumnSet read_skips(const Table &table, Datum names);

// The rows that runs after `run` replaced, without their generated columns; with `key`, only of that key.
void read_replaced(const Table &table, int64 run, const Row *key, RowHandler visit);
// 0 if it has no row.
int64 last_run_in(const Table &table, Companion companion);

void forget_key(const Table &table, const Row &key);
void forget_runs_after(const Table &table, int64 run);
// After the versions were pruned. Enters in `registration` what can no longer be traced.
void prune_companions(const Table &table, TimestampTz before, Registration &registration);

}  // namespace mh
