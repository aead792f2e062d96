// Loads an archive as one run for each of its snapshots.
#pragma once

#include "commands/run/single_run.h"

namespace mh {

// Whether a key's whole history can be worked out in memory, so that each version is written once. Otherwise the
// runs take place one after another.
bool backfills_in_one_pass(const Table &table, const RunArguments &arguments, bool reports);

// `make_job` is called while the target is open.
void backfill(Oid table, bool writing, Progress &progress, TimestampTz started_at,
              FunctionRef<Job &(Target &)> make_job, Totals &totals);

}  // namespace mh
