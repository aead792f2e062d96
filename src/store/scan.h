// Reads stored rows in packed form, by one scan of the table.
#pragma once

#include "store/reader.h"
#include "store/target.h"

namespace mh {

// Of the rows that meet `condition`. `columns` start with the key; of their positions only the order counts. Each row
// comes with its Location as its tag, and is `marked` if it meets `mark`, which may be null.
void scan_packed(Target &target, std::span<const PackedColumn> columns, const char *condition, const char *mark,
                 std::span<const NullableDatum> params, BlockHandler handle);

}  // namespace mh
