// A plan node that packs rows. Put below a plan's Gather, it runs in every parallel worker, and what goes through the
// workers' queues is then a block of finished rows at a time.
#pragma once

#include "read/packer.h"

namespace mh {

// In every process that loads the library.
void register_packing_node();

// False, with `plan` untouched, if its rows do not come straight from the workers.
bool insert_packing_node(PlannedStmt &plan, const Packing &packing);

// What a row of such a plan holds.
PackedRows packed_rows_of(TupleTableSlot *slot);
bool is_from_worker(TupleTableSlot *slot);

}  // namespace mh
