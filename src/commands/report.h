// The rows that merge(), changes() and changes_between() return.
#pragma once

#include "catalog/run_log.h"
#include "commands/json.h"
#include "table/generated.h"

namespace mh {

// Where a set-returning function puts its rows.
struct ResultSet {
    Tuplestorestate *store;
    TupleDesc descriptor;

    void add(const Row &row) const { tuplestore_putvalues(store, descriptor, row.values, row.nulls); }
};

class Report {
public:
    // That of merge().
    static TupleDesc descriptor();

    Report(const Table &table, const ResultSet &results);

    // Either row may be null. `changed` names those of `compared` that differ between the two.
    void add(int64 run, Action action, const Row *old_row, const Row *new_row, Columns compared) const;
    // The same for rows that lack their generated columns.
    void add_unfinished(int64 run, Action action, const Row *old_row, const Row *new_row, bool new_row_is_finished,
                        Columns compared) const;

private:
    Datum changed(const Row &old_row, const Row &new_row, Columns compared) const;

    const Table &table_;
    const ResultSet &results_;
    JsonObject key_;
    JsonObject data_;
    GeneratedColumns generated_;
    Scratch scratch_;
};

}  // namespace mh
