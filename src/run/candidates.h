// Narrows both sides down to the rows that may differ, each side sorted by key. A small batch reads no stored row here
// but those in its scope; a large one scans the current rows.
#pragma once

#include "run/filter.h"
#include "run/run_state.h"

namespace mh {

class Candidates {
public:
    explicit Candidates(RunState &run);

    void add(const Row &row, uint64 place, uint64 flags);
    // Once the first rows have shown how values are stored, a row may come as a tuple in the source codec's layout.
    bool takes_tuples() const { return chosen_; }
    void add(HeapTuple tuple, const Row &key, uint64 place);
    void finish();

    // Sorted by key, then the order columns, then their place in the source.
    RowSort incoming;
    RowSort stored;
    // Whether a key that `stored` lacks has no current row.
    bool stored_is_complete = false;

private:
    bool is_worth_a_scan(int64 rows_read);
    void take(PackedRow &packed, const Row &key);
    void choose(bool scan_all);
    void scan_stored(const char *condition, const char *scope);
    void sift(const RowBlock &rows);
    void fetch_nominated();

    RunState &run_;
    const Table &table_;
    MemoryContext owner_ = CurrentMemoryContext;
    bool hashes_keys_;
    // The source's rows wait here until there are enough of them to choose.
    RowSpool waiting_;
    std::optional<double> most_lookups_;
    bool chosen_ = false;
    Filter *filter_ = nullptr;
    RowBlock batch_;
};

}  // namespace mh
