// Control flow around the backend's errors, snapshots and roles.
#pragma once

#include "base/memory.h"

namespace mh {

using Work = FunctionRef<void()>;

// Runs `cleanup` after `body`, also when that fails.
void with_cleanup(Work body, Work cleanup);

// If `body` fails, `reword` may edit the error before it goes on. It must not run queries.
void with_reworded_error(Work body, FunctionRef<void(ErrorData &)> reword);

void with_snapshot(Snapshot snapshot, Work body);

// With a fixed search_path. Row security is not forced on that role's own tables, as in the backend's checks of foreign
// keys.
void as_role(Oid role, Work body);

void without_forced_row_security(Work body);

// Until the innermost level of settings ends.
void set_for_a_while(const char *setting, const char *value);

void rolled_back(Work body);

// Runs `body` in a subtransaction. Errors that are not about the data still go on.
bool succeeds(Work body);
// Not a cancel, a lack of resources or a conflict with another transaction.
bool is_about_the_data(const ErrorData &error);

// A leader that takes part has work that it cannot share, so it needs a core to itself.
int workers_beside_leader(int wanted);

}  // namespace mh
