// Finds current rows through their unique index, without a plan. All addresses come first, so that the pages which are
// not cached can be read ahead.
#pragma once

#include "store/lookup.h"

namespace mh {

// `found` gets the key's position in the batch, and the whole row.
void probe_current_rows(Target &target, const RowCodec &codec, KeyBatch keys,
                        FunctionRef<void(size_t key, const FoundRow &)> found);

}  // namespace mh
