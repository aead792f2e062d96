// A sequential scan that gives the visible tuples of a heap page together, without a call and a slot for each.
#pragma once

#include "base/memory.h"

namespace mh {

// Pages are read from their end to their start, which the processor does not foresee.
inline void prefetch_page(Buffer buffer) {
    const char *page = BufferGetPage(buffer);
    for (int line = BLCKSZ - 64; line > 0; line -= 64)
        __builtin_prefetch(page + line);
}

inline HeapTupleData tuple_at(Buffer buffer, BlockNumber block, OffsetNumber offset, Oid table) {
    Page page = BufferGetPage(buffer);
    ItemId item = PageGetItemId(page, offset);
    HeapTupleData tuple = {
        ItemIdGetLength(item), {}, table, reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item))};
    ItemPointerSet(&tuple.t_self, block, offset);
    return tuple;
}

class PageScan {
public:
    // Ends `scan` after its last page. That must be of a heap, with an MVCC snapshot.
    explicit PageScan(TableScanDesc scan)
        : scan_(*reinterpret_cast<HeapScanDesc>(scan)), slot_(table_slot_create(scan->rs_rd, nullptr)) {
        Assert(scan->rs_rd->rd_tableam == GetHeapamTableAmRoutine() && (scan->rs_flags & SO_ALLOW_PAGEMODE));
    }

    // Such a scan lists a page's visible tuples when it gets there, and keeps the page pinned, so they stay in place.
    // Its only other state within a page is its position in that list, which we move to the end.
    bool next() {
        if (!table_scan_getnextslot(&scan_.rs_base, ForwardScanDirection, slot_)) {
            ExecDropSingleTupleTableSlot(slot_);
            table_endscan(&scan_.rs_base);
            return false;
        }
        prefetch_page(scan_.rs_cbuf);
        Assert(scan_.rs_cindex == 0);
        for (; scan_.rs_cindex + 1 < scan_.rs_ntuples; ++scan_.rs_cindex)
            pgstat_count_heap_getnext(scan_.rs_base.rs_rd);
        return true;
    }

    BlockNumber block() const { return scan_.rs_cblock; }
    std::span<const OffsetNumber> offsets() const {
        return {scan_.rs_vistuples, static_cast<size_t>(scan_.rs_ntuples)};
    }
    HeapTupleData tuple(OffsetNumber offset) const { return tuple_at(scan_.rs_cbuf, block(), offset, InvalidOid); }

private:
    HeapScanDescData &scan_;
    TupleTableSlot *slot_;
};

}  // namespace mh
