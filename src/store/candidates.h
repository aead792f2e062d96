// Narrows both sides down to the rows that may differ, each side sorted by key. A small batch reads no stored row here
// but those in its scope; a large one scans the current rows.
#pragma once

#include "commands/run/run_state.h"
#include "store/filter.h"

namespace mh {

class Candidates {
public:
    explicit Candidates(RunState &run);

    void add(PackedRows rows);
    void finish();

    // Sorted by key, then the order columns, then their place in the source.
    RowSort incoming;
    RowSort stored;
    // Whether a key that `stored` lacks has no current row.
    bool stored_is_complete = false;

private:
    bool is_worth_a_scan(int64 rows_read);

    void choose(bool scan_all);
    Array<PackedColumn> columns_to_scan() const;
    void scan_stored(const char *condition, const char *scope);
    void sift(PackedRows rows);
    void fetch_nominated();

    RunState &run_;
    const Table &table_;
    MemoryContext owner_ = CurrentMemoryContext;

    // The source's rows wait here until there are enough of them to choose.
    RowSpool waiting_;
    std::optional<double> most_lookups_;
    bool chosen_ = false;
    Filter *filter_ = nullptr;
};

}  // namespace mh
