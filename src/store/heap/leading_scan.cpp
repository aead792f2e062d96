#include "store/heap/leading_scan.h"

namespace mh {

LeadingScan *LeadingScan::take_over(PlanState *input, Packer &packer) {
    auto *scan = reinterpret_cast<ScanState *>(input);
    if (!IsA(input, SeqScanState) || !scan->ss_currentScanDesc || !input->ps_ProjInfo ||
        scan->ss_currentRelation->rd_rel->relam != HEAP_TABLE_AM_OID)
        return nullptr;
    const Packing &packing = packer.packing();
    for (int position = 0; position < list_length(input->plan->targetlist); ++position) {
        const Expr *value = list_nth_node(TargetEntry, input->plan->targetlist, position)->expr;
        const int wanted = position == packing.rule.ctid_position ? SelfItemPointerAttributeNumber : position + 1;
        if (!IsA(value, Var) || reinterpret_cast<const Var *>(value)->varattno != wanted)
            return nullptr;
    }
    return packer.takes_leading_columns() ? make<LeadingScan>(scan, packer) : nullptr;
}

bool LeadingScan::fill_block() {
    TupleTableSlot *slot = scan_->ss_ScanTupleSlot;
    ExprContext *per_row = scan_->ps.ps_ExprContext;
    per_row->ecxt_scantuple = slot;
    for (bool full = false; !full;) {
        CHECK_FOR_INTERRUPTS();
        if (!per_row->ecxt_per_tuple_memory->isReset)
            ResetExprContext(per_row);
        if (!table_scan_getnextslot(scan_->ss_currentScanDesc, ForwardScanDirection, slot))
            return false;
        // Before the condition takes the tuple apart any further.
        const size_t bytes = packer_.leading_bytes(slot);
        if (!ExecQual(scan_->ps.qual, per_row))
            continue;
        full = in_context(per_row->ecxt_per_tuple_memory, [&] {
            return bytes > 0 ? packer_.pack_leading(slot, bytes) : packer_.pack(ExecProject(scan_->ps.ps_ProjInfo));
        });
    }
    return true;
}

}  // namespace mh
