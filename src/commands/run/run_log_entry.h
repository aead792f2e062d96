// A run's id and times, and its row in the log.
#pragma once

#include "commands/run/job.h"

namespace mh {

// Checks them against the log, and moves `log` on.
Run begin_run(const Job &job, LogEnd &log, std::optional<int64> id, std::optional<TimestampTz> effective_at,
              TimestampTz started_at);

void end_run(const Job &job, Target &target, Run &run);

}  // namespace mh
