// erase() and prune(): deleting versions for good.
#pragma once

#include "base/backend.h"

namespace mh {

int64 erase_key(Oid target, Jsonb *key);
int64 prune_versions(Oid target, TimestampTz before);

}  // namespace mh
