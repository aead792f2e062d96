#include "store/heap/page_scan.h"

namespace mh {

PageScan::PageScan(TableScanDesc scan)
    : scan_(*reinterpret_cast<HeapScanDesc>(scan)),
      current_(table_slot_create(scan->rs_rd, nullptr)),
      ahead_(table_slot_create(scan->rs_rd, nullptr)) {
    Assert(scan->rs_rd->rd_tableam == GetHeapamTableAmRoutine() && (scan->rs_flags & SO_ALLOW_PAGEMODE));
    step_ahead();
}

// Such a scan lists a page's visible tuples when it gets there. Its only other state within a page is its position in
// that list, which we move to the end.
void PageScan::step_ahead() {
    unfetched_ = ahead_end_;
    if (!table_scan_getnextslot(&scan_.rs_base, ForwardScanDirection, ahead_))
        return;
    Assert(scan_.rs_cindex == 0);
    for (; scan_.rs_cindex + 1 < scan_.rs_ntuples; ++scan_.rs_cindex)
        pgstat_count_heap_getnext(scan_.rs_base.rs_rd);
    unfetched_ = BufferGetPage(scan_.rs_cbuf);
    ahead_end_ = unfetched_ + BLCKSZ;
}

bool PageScan::next_page() {
    if (TupIsNull(ahead_)) {
        ExecDropSingleTupleTableSlot(current_);
        ExecDropSingleTupleTableSlot(ahead_);
        table_endscan(&scan_.rs_base);
        return false;
    }
    std::swap(current_, ahead_);
    page_ = BufferGetPage(scan_.rs_cbuf);
    block_ = scan_.rs_cblock;
    count_ = scan_.rs_ntuples;
    taken_ = 0;
    std::copy_n(scan_.rs_vistuples, count_, offsets_.begin());
    bytes_per_tuple_ = BLCKSZ / count_;
    step_ahead();
    return true;
}

}  // namespace mh
