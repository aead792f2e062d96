// changes(): what merge() returned for past runs, rebuilt from the versions that they opened and closed.
#pragma once

#include "commands/report.h"

namespace mh {

void list_changes(Oid target, int64 from_run, int64 to_run, const ResultSet &results);

}  // namespace mh
