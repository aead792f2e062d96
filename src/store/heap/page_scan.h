// A sequential scan that gives the visible tuples of a heap page together, without a call and a slot for each.
#pragma once

#include "base/memory.h"

namespace mh {

inline HeapTupleData tuple_at(Page page, BlockNumber block, OffsetNumber offset, Oid table) {
    ItemId item = PageGetItemId(page, offset);
    HeapTupleData tuple = {
        ItemIdGetLength(item), {}, table, reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item))};
    ItemPointerSet(&tuple.t_self, block, offset);
    return tuple;
}

// It runs one page ahead of its reader, and has the processor fetch that page bit by bit as the tuples are taken.
class PageScan {
public:
    // Ends `scan` after its last page. That must be of a heap, with an MVCC snapshot.
    explicit PageScan(TableScanDesc scan);

    bool next_page();
    BlockNumber block() const { return block_; }

    bool has_tuple() const { return taken_ < count_; }
    HeapTupleData take_tuple() {
        for (const char *end = std::min(unfetched_ + bytes_per_tuple_, ahead_end_); unfetched_ < end; unfetched_ += 64)
            __builtin_prefetch(unfetched_);
        return tuple_at(page_, block_, offsets_[taken_++], InvalidOid);
    }

private:
    void step_ahead();

    HeapScanDescData &scan_;
    // Each keeps its page pinned, so that the tuples stay in place.
    TupleTableSlot *current_;
    TupleTableSlot *ahead_;

    Page page_ = nullptr;
    BlockNumber block_ = InvalidBlockNumber;
    std::array<OffsetNumber, MaxHeapTuplesPerPage> offsets_;
    size_t count_ = 0;
    size_t taken_ = 0;

    const char *unfetched_ = nullptr;
    const char *ahead_end_ = nullptr;
    size_t bytes_per_tuple_ = 0;
};

}  // namespace mh
