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
    enum Among { current_rows, versions, remembered_deletes };

    Among among;
    Columns columns;
    // Compares the stored row's order columns with the key's own, such as "<=".
    const char *order_comparison = nullptr;
    // Only the first row in this order.
    const char *first_by = nullptr;
    const char *condition = nullptr;
};

// SQL that matches one key. `value_of` gives the SQL for each part of it, or null for NULL.
const char *key_condition(const Table &table, FunctionRef<const char *(size_t part)> value_of);

// `found` gets the key's position in the batch. Remembered deletes have no handle.
void look_up(Target &target, const Search &search, const RowCodec &codec, KeyBatch keys,
             FunctionRef<void(size_t key, const Row &, Handle)> found);

// Not if row security or the age of the index keeps the planner from using it.
bool current_rows_can_be_looked_up(const Target &target);

}  // namespace mh
