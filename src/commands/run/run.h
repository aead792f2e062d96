// One run: arguments -> table -> column plan -> read -> match and classify -> write -> report and log.
#pragma once

#include "commands/report.h"
#include "commands/run/arguments.h"

namespace mh {

// Adds a row for each change to `results`, if given.
LoggedRun run_merge(const RunArguments &arguments, const ResultSet *results);

}  // namespace mh
