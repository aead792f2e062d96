#include "store/heap/read_ahead.h"

namespace mh {

// The buffers are not pinned, so by now one may hold any page, or none. What is read from it only says where to
// prefetch, and no address is wrong for that.
void read_ahead(Relation heap, std::span<const ItemPointerData> addresses) {
    constexpr int usual_row_bytes = 192;
    std::array<const char *, rows_read_ahead> pages;
    Assert(addresses.size() <= pages.size());
    const auto item_of = [&](size_t index) {
        return reinterpret_cast<const ItemIdData *>(pages[index] + SizeOfPageHeaderData) + addresses[index].ip_posid -
               1;
    };
    BlockNumber block = InvalidBlockNumber;
    Buffer buffer = InvalidBuffer;
    for (size_t index = 0; index < addresses.size(); ++index) {
        const BlockNumber wanted = ItemPointerGetBlockNumberNoCheck(&addresses[index]);
        if (std::exchange(block, wanted) != wanted)
            buffer = PrefetchBuffer(heap, MAIN_FORKNUM, block).recent_buffer;
        const bool is_there = buffer != InvalidBuffer && addresses[index].ip_posid <= MaxHeapTuplesPerPage;
        pages[index] = is_there ? static_cast<const char *>(BufferGetBlock(buffer)) : nullptr;
        if (is_there) {
            __builtin_prefetch(pages[index]);
            __builtin_prefetch(item_of(index));
        }
    }
    for (size_t index = 0; index < addresses.size(); ++index)
        for (int line = 0; pages[index] && line < usual_row_bytes; line += 64)
            __builtin_prefetch(pages[index] + item_of(index)->lp_off + line);
}

}  // namespace mh
