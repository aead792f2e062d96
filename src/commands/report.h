// The rows that merge() and changes() return.
#pragma once

#include "catalog/run_log.h"
#include "commands/json.h"
#include "table/table.h"

namespace mh {

// Where a set-returning function puts its rows.
struct ResultSet {
    Tuplestorestate *store;
    TupleDesc descriptor;

    void add(const Row &row) const { tuplestore_putvalues(store, descriptor, row.values, row.nulls); }
};

// What load() returns.
Datum summarize(const LoggedRun &run);

class Report {
public:
    Report(const Table &table, const ResultSet &results);

    // Either row may be null. `changed` names those of `compared` that differ between the two.
    void add(int64 run, Action action, const Row *old_row, const Row *new_row, Columns compared) const;

private:
    Datum changed(const Row &old_row, const Row &new_row, Columns compared) const;

    const Table &table_;
    const ResultSet &results_;
    JsonObject key_;
    JsonObject data_;
    Scratch scratch_;
};

}  // namespace mh
