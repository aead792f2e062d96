// Follows the DDL that references cannot follow by themselves. It fires for everybody's tables, so it needs no
// privilege and does nothing for a table that is not registered.
#pragma once

#include "base/backend.h"

namespace mh {

void follow_ddl(const EventTriggerData &event);
void follow_truncate(const TriggerData &trigger);

// Forgets the table and its logs, and drops its companions.
void forget_table(Oid table);

}  // namespace mh
