// Narrows both sides down to the rows that may differ, each side sorted by key. A small batch reads no stored row here
// but those in its scope; a large one scans the current rows.
#pragma once

#include "read/packing.h"
#include "rows/sort.h"
#include "store/heap/filter.h"
#include "store/heap/table_source.h"

namespace mh {

// What a source is compared with. The conditions are SQL on the target's columns; null is not given.
struct Comparison {
    const Packing &source_packing;
    const RowCodec &source_codec;
    const RowCodec &stored_codec;  // both start with the key and the order columns
    const char *among;
    bool finds_missing;
    const char *scope;
    const char *never_missing;
    const char *must_compare;
    std::span<const NullableDatum> params;
};

class Candidates {
public:
    Candidates(Target &target, const Comparison &comparison);

    // In place of add(), if it can: takes only the rows that may have changed, and counts all.
    bool take_changes(TableSource &source, int64 &rows_read);
    void add(PackedRows rows);
    void finish();

    // Sorted by key, then the order columns, then their place in the source.
    RowSort incoming;
    RowSort stored;
    // Whether a key that `stored` lacks has no current row.
    bool stored_is_complete = false;
    int64 rows_in_scope = 0;
    // Of the source rows that were set aside, and whose key is in neither sort.
    int64 unchanged = 0;

private:
    bool is_worth_a_scan();

    void choose(bool scan_all);
    Array<PackedColumn> columns_to_scan(bool for_filter) const;
    void scan_stored(const char *condition, const char *scope);
    void sift(PackedRows rows);
    void fetch_nominated();

    Target &target_;
    Comparison comparison_;
    const Table &table_;
    MemoryContext owner_ = CurrentMemoryContext;

    // The source's rows wait here until there are enough of them to choose.
    RowSpool waiting_;
    int64 rows_read_ = 0;
    std::optional<double> most_lookups_;
    bool chosen_ = false;
    Filter *filter_ = nullptr;
};

}  // namespace mh
