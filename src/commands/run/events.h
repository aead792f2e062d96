// Event time: sorts a run's events, finds what is stored around them, and splices them in.
#pragma once

#include "commands/run/job.h"

namespace mh {

void load_events(Job &job, Target &target, ChangeSet &changes, Run &run, Feed feed);

}  // namespace mh
