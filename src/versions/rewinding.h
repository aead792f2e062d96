// The rule of the past: what a key's rows were just after a run.
#pragma once

#include "versions/timeline.h"

namespace mh {

// Of a row that is stored, or that a later run replaced. Nothing if it was not written yet.
std::optional<Stamps> stamps_after(int64 run, Stamps stamps);

// Of two rows of one key that were both written by then: whether `later` is `earlier` after a late event cut it short.
// Only the earliest of such rows counts.
bool is_cut_from(const Table &table, const Row &earlier, const Row &later);

// Brings the timeline back to that. `kept` are the key's rows that later runs replaced, by position and then by
// closed_run. Unless no row stays, the timeline has all the key's versions.
void rewind(const Table &table, Timeline &timeline, std::span<const Row> kept, int64 run);

}  // namespace mh
