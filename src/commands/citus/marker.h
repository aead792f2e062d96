// Where Citus is installed, a registered table carries its settings in a CHECK constraint that is always true. Citus
// copies constraints wherever it takes a table: to its shards, to the node that a shard moves to, and to the new table
// that takes its place. Its companions carry one with only the registration's id.
#pragma once

#include "table/table.h"

namespace mh {

// Each does nothing if the marker is as it should be.
void write_marker(const Registration &registration);
void write_companion_marker(Oid companion, const Registration &registration);
void drop_marker(Oid table);

bool has_marker(Oid table);
bool has_current_marker(const Registration &registration);
bool is_marked_for(Oid table, const Registration &registration);

// The table's own numbers for the columns of the table that the marker was made for; empty if it has no marker.
Array<int> columns_by_marker(Oid table);
// Only the id and the settings. Fails if it has no marker.
Registration registration_by_marker(Oid table);
// Good until the transaction ends.
Table &describe(const Registration &registration);

}  // namespace mh
