// Scans two tables into a tally. Parallel workers make tokens, and leave only the adding to their leader.
#pragma once

#include "store/heap/tokenizer.h"
#include "store/target.h"

namespace mh {

// The target's rows are its live ones. Tells `target.progress` how it went. `then` runs while the workers exit,
// and so perhaps in parallel mode.
void scan_into(Tally &tally, const TokenRule &rule, Relation source, Target &target, size_t wanted_workers, Work then);

// What a worker runs.
void scan_for_tally(dsm_segment *segment, shm_toc *contents);

}  // namespace mh
