// Finds the stored rows of a batch of keys by index, with one statement for each pattern of NULLs among them.
#pragma once

#include "base/budget.h"
#include "rows/packed.h"
#include "store/target.h"

namespace mh {

// Keys to look up together; each starts with the key and then the order columns.
using KeyBatch = std::span<const PackedRow *const>;

inline bool is_full_batch(const RowBlock &rows) { return rows.count() >= 1000 || rows.size() >= budget::batch.bytes(); }

struct Search {
    enum Among { current_rows, versions, companion };

    Among among;
    Companion which = deletes_companion;
    Columns columns = {};
    // Compares the stored row's order columns with the key's own, such as "<=".
    const char *order_comparison = nullptr;
    // Only the first row in this order, and perhaps those that tie with it.
    const char *first_by = nullptr;
    bool with_ties = false;
    const char *condition = nullptr;
};

struct FoundRow {
    const Row &row;
    Handle handle = Handle::none;  // in the target
    // Of a remembered event.
    int64 run = 0;
    std::optional<Datum> skipped = {};
};

// `found` gets the key's position in the batch.
void look_up(Target &target, const Search &search, const RowCodec &codec, KeyBatch keys,
             FunctionRef<void(size_t key, const FoundRow &)> found);

// A bit for each key column that is NULL. IS NOT DISTINCT FROM would need no patterns, but can use no index.
uint64 null_pattern(Columns key, const Row &row);
// The condition that a row has the key of an input row with that pattern. Those start with the key.
const char *matches_input(const Table &table, uint64 nulls, const char *alias = "");

// `sql`, followed by the condition that matches one key. Its values are the first parameters.
Statement for_key(const Table &table, const char *sql, const Row &key);

// Not if row security or the age of the index keeps the planner from using it. Each batch then takes a scan.
bool can_look_up(const Target &target, Oid index);

}  // namespace mh
