// Gives a table the indexes that runs need, and refuses those that would get in their way.
#pragma once

#include "table/table.h"

namespace mh {

// Fails if a unique index of the user's would forbid a second version of a key.
void check_unique_indexes(const Table &table);

// Drops those of an earlier registration that this one has no use for. The table must not be open.
void provide_indexes(const Table &table);

}  // namespace mh
