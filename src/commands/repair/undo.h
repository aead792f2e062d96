// undo(): takes back a run and all later ones.
#pragma once

#include "base/backend.h"

namespace mh {

int64 undo_runs(Oid target, int64 first_run, bool keep_overwritten);

}  // namespace mh
