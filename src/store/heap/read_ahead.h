// Only hints: has the rows at some addresses brought near before they are fetched, so that the waits for them overlap.
#pragma once

#include "base/memory.h"

namespace mh {

// About as many rows as the processor can wait for at once, and keep until they are used.
constexpr size_t rows_read_ahead = 128;

// A page that is not in the server's buffers is asked for from the disk.
void read_ahead(Relation heap, std::span<const ItemPointerData> addresses);

}  // namespace mh
