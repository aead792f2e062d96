// Control flow around the backend's errors, snapshots and roles.
#pragma once

#include "base/memory.h"

namespace mh {

using Block = FunctionRef<void()>;

// Runs `cleanup` after `body`, also when that fails.
void with_cleanup(Block body, Block cleanup);

// If `body` fails, `reword` may edit the error before it goes on. It must not run queries.
void with_reworded_error(Block body, FunctionRef<void(ErrorData &)> reword);

void with_snapshot(Snapshot snapshot, Block body);

// Row security is not forced on that role's own tables, as in the backend's checks of foreign keys.
void as_role(Oid role, Block body);

void without_forced_row_security(Block body);

void rolled_back(Block body);

// The machine's cores, less the one that this process uses.
int spare_cores();

}  // namespace mh
