// What a distributed target needs beside it, and how its registration outlives the table that Citus replaces.
#pragma once

#include "table/table.h"

namespace mh {

// A table colocated with the target, through which a call reaches each shard. It is empty between calls.
namespace inbox {
constexpr const char *columns = "value, merge_history_call, place, payload";
constexpr const char *call = "merge_history_call";
}  // namespace inbox

void require_key_with_distribution_column(const Table &table);

// Gives the table its marker and its inbox, and spreads its companions as it is spread. If anything is to be done, the
// caller must own it. Does nothing without Citus.
void provide_for_citus(Oid target);
void drop_inbox(const Registration &registration);

// For a table that was just dropped. Citus converts a table by filling a copy and dropping the original: if there is
// such a copy, it takes the table's place in its registration.
bool pass_to_successor(Oid dropped, const char *schema, const char *name);

}  // namespace mh
