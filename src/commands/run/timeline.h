// The rule of event time: along each key's events in order, a version lasts until whatever comes next.
#pragma once

#include "commands/run/run_state.h"

namespace mh {

// Both inputs are sorted by key, order and tiebreak. For each event, `neighbours` has the stored version before it;
// and, unless that one outlasts it, also the stored version after it and the remembered deletes on either side.
void walk_timeline(RunState &run, RowSpool &events, RowSort &neighbours);

}  // namespace mh
