// Tables whose rows another extension keeps somewhere else.
#pragma once

#include "base/backend.h"

namespace mh {

class PlanCache;

PlanCache &plans_on_other_catalogs();

// Fails for a Citus table that is not hash-distributed, and for a TimescaleDB hypertable or chunk. The caller holds a
// lock on the table.
void refuse_table_of_other_extension(Oid table);

}  // namespace mh
