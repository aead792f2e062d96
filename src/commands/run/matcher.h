// Brings each key's source rows together with as many of its stored versions as a rule needs.
#pragma once

#include "commands/run/job.h"
#include "rows/key_groups.h"
#include "versions/timeline.h"

namespace mh {

// Both are sorted by key.
struct Sides {
    RowSort &incoming;
    RowSort &stored;
    bool stored_is_complete;   // whether a key that it lacks has no live row
    bool keys_repeat = false;  // by design, as in an archive
};

// Gets no rows for a key that is missing.
using Decide = FunctionRef<void(PackedRows source, Timeline &)>;

// `run` is the first that the rows are for.
void match_keys(Job &job, Target &target, ChangeSet &changes, const Sides &sides, Run &run, Decide decide);

[[noreturn]] void raise_duplicate(const Table &table, const Row &row);

}  // namespace mh
