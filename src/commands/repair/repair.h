// undo(), erase() and prune(): the calls that take versions out of a history.
#pragma once

#include "base/backend.h"

namespace mh {

int64 undo_runs(Oid target, int64 first_run, bool keep_overwritten);
int64 erase_key(Oid target, Jsonb *key);
int64 prune_versions(Oid target, TimestampTz before);

}  // namespace mh
