// merge() and load(): arguments -> turn -> source -> column plan -> one run, or one for each snapshot.
#pragma once

#include "commands/run/single_run.h"

namespace mh {

// Adds a row for each change to `results`, if given.
Totals run_merge(RunArguments arguments, const ResultSet *results);

// The same on a shard, whose coordinator has the turn.
void run_share(const RunArguments &arguments, const ResultSet *results);

// What load() returns.
Datum summarize(const Totals &totals);

}  // namespace mh
