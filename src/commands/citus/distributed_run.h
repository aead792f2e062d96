// A run on a distributed table. The coordinator gives it its id and times, checks the guard and writes the log; each
// shard's worker does the rest.
#pragma once

#include "commands/citus/shard_call.h"
#include "commands/citus/shard_server.h"
#include "commands/run/single_run.h"

namespace mh {

constexpr const char *run_task = "run";

void run_on_shards(Job &job, Target &target, TimestampTz started_at, const ResultSet *results, Totals &totals);
void serve_run(const ShardTask &task);

}  // namespace mh
