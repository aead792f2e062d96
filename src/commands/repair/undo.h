// undo(): takes back a run and all later ones.
#pragma once

#include "commands/repair/repair.h"

namespace mh {

int64 undo_runs(Oid target, int64 first_run, bool keep_overwritten);

void take_back(Repair &repair, std::span<const int64> runs);

}  // namespace mh
