// One run, from its rows to its place in the log.
#pragma once

#include "commands/run/job.h"

namespace mh {

struct Totals {
    void add(const LoggedRun &run) {
        last_run = run.id;
        for (size_t action = 0; action < counts.of.size(); ++action)
            counts.of[action] += run.counts.of[action];
    }

    std::optional<int64> last_run;
    Counts counts;
};

void perform_run(Job &job, Target &target, std::optional<int64> id, std::optional<TimestampTz> effective_at,
                 TimestampTz started_at, Feed feed, Totals &totals);

}  // namespace mh
