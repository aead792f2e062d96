// How Citus has spread a table over its nodes. All is asked in SQL, so the build needs nothing of Citus.
#pragma once

#include "rows/row.h"

namespace mh {

struct Distribution {
    int column;      // whose hash picks a row's shard
    int colocation;  // tables of one group have their shards side by side
};

struct Shard {
    int32 first_hash;
    int32 last_hash;
    const char *name;  // in the table's schema
};

bool has_citus();
// Nothing unless it is hash-distributed.
std::optional<Distribution> distribution_of(Oid table);
// In the order of their hashes.
Array<Shard> shards_of(Oid table);

int64 most_shards_on_a_node(Oid table);

}  // namespace mh
