// Only hints: has the rows at some addresses brought near before they are fetched, so that the waits for them overlap.
#pragma once

#include "base/memory.h"

namespace mh {

// About as many rows as the processor can wait for at once, and keep until they are used.
constexpr size_t rows_read_ahead = 64;

// Pages are read from their end to their start, which the processor does not foresee.
inline void prefetch_page(const char *page) {
    for (int line = BLCKSZ - 64; line > 0; line -= 64)
        __builtin_prefetch(page + line);
}

// A page that is not in the server's buffers is asked for from the disk. A fetch `by_index` may prune the page, and
// then reads all of it.
void read_ahead(Relation heap, std::span<const ItemPointerData> addresses, bool by_index = false);

}  // namespace mh
