// Makes a table's companions, and drops them.
#pragma once

#include "store/companion_align.h"

namespace mh {

// Those that any run of such a table can need.
Array<Companion> usual_companions(const Table &table);

// The one that was restored with the table, but without its registration.
std::optional<Oid> find_unregistered_companion(const Table &table, Companion companion);

// Makes and registers those of `wanted` that the table lacks, adds what those of an older release lack, and the trigger
// that empties them with the target. Needs no privilege, since a run may be the first to need one.
void provide_companions(const Table &table, std::span<const Companion> wanted);

void provide_truncate_trigger(const Registration &registration);

void drop_table_beside(Oid table);
void drop_companion(std::optional<Oid> companion);
void drop_companions(const Registration &registration);

}  // namespace mh
