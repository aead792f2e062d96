// Reads stored rows in packed form, by one scan of the table.
#pragma once

#include "store/reader.h"
#include "store/target.h"

namespace mh {

// The rows that meet `condition` get `mark`.
struct Marking {
    Mark mark;
    const char *condition;
};

// Of the rows that meet `condition`. `columns` start with the key; of their positions only the order counts. Each row
// comes with its handle as its tag.
void scan_packed(Target &target, std::span<const PackedColumn> columns, const char *condition,
                 std::span<const Marking> markings, std::span<const NullableDatum> params, BlockHandler handle,
                 Sent sent = Sent::values);

}  // namespace mh
