#include "store/heap/tuple_copier.h"

#include "store/heap/gate.h"

namespace mh {
namespace {

BufferHeapTupleTableSlot &stored(TupleTableSlot *slot) {
    Assert(TTS_IS_BUFFERTUPLE(slot));
    return *reinterpret_cast<BufferHeapTupleTableSlot *>(slot);
}

}  // namespace

TupleCopier::TupleCopier(Packer &packer)
    : packer_(packer),
      width_(static_cast<int>(packer.packing().columns.size())),
      takes_tuples_(can_copy_tuples(packer)) {
    for (const PackedColumn &packed : packer.packing().columns)
        if (packed.toast == Toast::expand && packer.shape()[packed.column].attlen == -1)
            expanded_positions_.push(packed.position);
}

// Pages are read from their end to their start, which the processor does not foresee.
void TupleCopier::prefetch(TupleTableSlot *slot) {
    const Buffer buffer = stored(slot).buffer;
    if (std::exchange(page_, buffer) == buffer || !BufferIsValid(buffer))
        return;
    const char *page = BufferGetPage(buffer);
    for (int line = BLCKSZ - 64; line > 0; line -= 64)
        __builtin_prefetch(page + line);
}

// The size of the packed columns at the tuple's start, or 0 if they cannot be copied as they are.
size_t TupleCopier::leading_bytes(TupleTableSlot *slot) const {
    const HeapTupleTableSlot &heap = stored(slot).base;
    const auto columns = static_cast<int>(HeapTupleHeaderGetNatts(heap.tuple->t_data));
    if (columns < width_ || HeapTupleHasExternal(heap.tuple))
        return 0;
    if (columns == width_ && expanded_positions_.empty())
        return heap.tuple->t_len - heap.tuple->t_data->t_hoff;
    // A heap slot keeps the offset after the last column that it took apart, so as to go on from there.
    slot_getsomeattrs(slot, width_);
    if (slot->tts_nvalid != width_)
        return 0;
    for (const int position : expanded_positions_)
        if (!slot->tts_isnull[position] && VARATT_IS_COMPRESSED(DatumGetPointer(slot->tts_values[position])))
            return 0;
    return heap.off;
}

bool TupleCopier::pack(TupleTableSlot *slot) {
    if (!takes_tuples_ || !TTS_IS_BUFFERTUPLE(slot) || !stored(slot).base.tuple)
        return packer_.pack(slot);
    prefetch(slot);
    const size_t bytes = leading_bytes(slot);
    return bytes > 0 ? packer_.pack(slot, stored(slot).base.tuple, bytes) : packer_.pack(slot);
}

// A parallel scan has begun by its node's first row. Beside what run() does, a SeqScan only counts rows for EXPLAIN
// and rechecks them for an update.
bool TupleCopier::can_run(PlanState *input) {
    const auto *scan = reinterpret_cast<ScanState *>(input);
    return IsA(input, SeqScanState) && scan->ss_currentScanDesc && input->ps_ProjInfo &&
           scan->ss_currentRelation->rd_rel->relam == HEAP_TABLE_AM_OID;
}

bool TupleCopier::selects_leading_columns(const PlanState *input) const {
    for (int position = 0; position < list_length(input->plan->targetlist); ++position) {
        const Expr *value = list_nth_node(TargetEntry, input->plan->targetlist, position)->expr;
        const int wanted =
            position == packer_.packing().rule.ctid_position ? SelfItemPointerAttributeNumber : position + 1;
        if (!IsA(value, Var) || reinterpret_cast<const Var *>(value)->varattno != wanted)
            return false;
    }
    return true;
}

bool TupleCopier::run(ScanState *scan) {
    TupleTableSlot *slot = scan->ss_ScanTupleSlot;
    ExprContext *per_row = scan->ps.ps_ExprContext;
    per_row->ecxt_scantuple = slot;
    for (bool full = false; !full;) {
        CHECK_FOR_INTERRUPTS();
        if (!per_row->ecxt_per_tuple_memory->isReset)
            ResetExprContext(per_row);
        if (!table_scan_getnextslot(scan->ss_currentScanDesc, ForwardScanDirection, slot))
            return false;
        prefetch(slot);
        // Before the condition takes the tuple apart any further.
        const size_t bytes = takes_tuples_ ? leading_bytes(slot) : 0;
        if (!ExecQual(scan->ps.qual, per_row))
            continue;
        full = in_context(per_row->ecxt_per_tuple_memory, [&] {
            return bytes > 0 ? packer_.pack(slot, stored(slot).base.tuple, bytes)
                             : packer_.pack(ExecProject(scan->ps.ps_ProjInfo));
        });
    }
    return true;
}

bool TupleCopier::fill_block(PlanState *input, ExprContext *per_row) {
    if (!runs_scan_) {
        runs_scan_ = can_run(input);
        takes_tuples_ = takes_tuples_ && (!*runs_scan_ || selects_leading_columns(input));
    }
    if (*runs_scan_)
        return run(reinterpret_cast<ScanState *>(input));
    for (bool full = false; !full;) {
        TupleTableSlot *slot = ExecProcNode(input);
        if (TupIsNull(slot))
            return false;
        full = in_context(per_row->ecxt_per_tuple_memory, [&] { return pack(slot); });
        if (!per_row->ecxt_per_tuple_memory->isReset)
            ResetExprContext(per_row);
    }
    return true;
}

}  // namespace mh
