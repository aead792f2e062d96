// erase() and prune(): deleting versions for good.
#pragma once

#include "commands/repair/repair.h"

namespace mh {

int64 erase_key(Oid target, Jsonb *key);
int64 prune_versions(Oid target, TimestampTz before);

void erase_rows(Repair &repair, Jsonb *key);
void prune_rows(Repair &repair, TimestampTz before);

}  // namespace mh
