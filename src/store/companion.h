// The table beside an event-time table that remembers its deletes: their key, order and tiebreak, under the same names.
#pragma once

#include "table/table.h"

namespace mh {

// The target's columns that the companion has, in its order.
Array<int> companion_columns(const Table &table);

// Creates the companion, or takes over the one that is there, and makes it fit.
Oid provide_companion(const Table &table);

// Gives the companion the target's present names, schema and owner.
void align_companion(const Registration &registration);

// Fails if it is gone or no longer fits. Locks it.
void require_companion(const Table &table);

bool companion_is_empty(Oid companion);
void drop_companion(Oid companion);

// Callers need no privilege on the companion, so its fixed statements run as its owner.
void as_companion_owner(const Table &table, Work body);

}  // namespace mh
