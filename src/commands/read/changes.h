// changes(): what merge() returned for past runs, rebuilt from the versions that they opened and closed.
// changes_between(): the same for the versions that are valid at only one of two times.
#pragma once

#include "commands/report.h"

namespace mh {

void list_changes(Oid target, int64 from_run, int64 to_run, const ResultSet &results);
void list_changes_between(Oid target, TimestampTz from_time, TimestampTz to_time, const ResultSet &results);

}  // namespace mh
