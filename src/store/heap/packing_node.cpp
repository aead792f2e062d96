#include "store/heap/packing_node.h"

#include "store/address.h"
#include "store/heap/leading_scan.h"

namespace mh {
namespace {

constexpr const char *node_name = "merge_history packing";
// A block travels as a bytea. With so much before its rows it never gets a short header, which would misalign them.
constexpr size_t block_header = 128;
constexpr size_t from_worker_byte = VARHDRSZ;

template <typename T>
Const *bytes_constant(std::span<const T> items) {
    text *bytes = cstring_to_text_with_len(reinterpret_cast<const char *>(items.data()), items.size_bytes());
    return makeConst(BYTEAOID, -1, InvalidOid, -1, PointerGetDatum(bytes), false, false);
}

template <typename T>
std::span<const T> read_constant(List *constants, int position) {
    const bytea *bytes = DatumGetByteaP(list_nth_node(Const, constants, position)->constvalue);
    const std::span<T> items = make_zeroed<T>(VARSIZE_ANY_EXHDR(bytes) / sizeof(T));
    memcpy(static_cast<void *>(items.data()), VARDATA_ANY(bytes), items.size_bytes());
    return items;
}

struct PackingState {
    CustomScanState base;
    Packer *packer;
    LeadingScan *leading_scan;
    bool started;
    bool exhausted;
};

void begin(CustomScanState *node, EState *executor, int flags) {
    const auto *plan = castNode(CustomScan, node->ss.ps.plan);
    PlanState *input = outerPlanState(node) = ExecInitNode(outerPlan(plan), executor, flags);
    const Packing packing = {read_constant<PackingRule>(plan->custom_private, 0)[0],
                             Array<PackedColumn>(read_constant<PackedColumn>(plan->custom_private, 1))};
    reinterpret_cast<PackingState *>(node)->packer =
        make<Packer>(*make<Shape>(shape_of(packing.rule.table)), ExecGetResultType(input), packing, tag_at);
}

void fill_block(PackingState &state) {
    // A parallel scan begins after its node does.
    if (!std::exchange(state.started, true))
        state.leading_scan = LeadingScan::take_over(outerPlanState(&state), *state.packer);
    if (state.leading_scan) {
        state.exhausted = !state.leading_scan->fill_block();
        return;
    }
    ExprContext *per_row = state.base.ss.ps.ps_ExprContext;
    for (bool full = false; !full;) {
        TupleTableSlot *slot = ExecProcNode(outerPlanState(&state));
        state.exhausted = TupIsNull(slot);
        if (state.exhausted)
            return;
        full = in_context(per_row->ecxt_per_tuple_memory, [&] { return state.packer->pack(slot); });
        if (!per_row->ecxt_per_tuple_memory->isReset)
            ResetExprContext(per_row);
    }
}

TupleTableSlot *next_block(CustomScanState *node) {
    auto &state = *reinterpret_cast<PackingState *>(node);
    RowBlock &block = state.packer->block;
    TupleTableSlot *result = ExecClearTuple(node->ss.ss_ScanTupleSlot);
    block.restart_after(block_header);
    if (!state.exhausted)
        state.packer->explaining_errors([&] { fill_block(state); });
    if (block.count() == 0)
        return result;
    SET_VARSIZE(block.rows().data, block.size());
    block.rows().data[from_worker_byte] = IsParallelWorker();
    result->tts_values[0] = PointerGetDatum(block.rows().data);
    result->tts_isnull[0] = false;
    return ExecStoreVirtualTuple(result);
}

Node *create_state(CustomScan *) {
    static const CustomExecMethods methods = [] {
        CustomExecMethods filled = {};
        filled.CustomName = node_name;
        filled.BeginCustomScan = begin;
        filled.ExecCustomScan = next_block;
        filled.EndCustomScan = [](CustomScanState *node) { ExecEndNode(outerPlanState(node)); };
        filled.ReScanCustomScan = [](CustomScanState *) { elog(ERROR, "%s cannot be rescanned", node_name); };
        return filled;
    }();
    auto *state = make<PackingState>();
    NodeSetTag(state, T_CustomScanState);
    state->base.methods = &methods;
    return reinterpret_cast<Node *>(state);
}

const CustomScanMethods plan_methods = {node_name, create_state};

// Whether the Gather hands on its input as it is.
bool only_gathers(const Plan &gather) {
    List *input = outerPlan(&gather)->targetlist;
    if (gather.qual || list_length(gather.targetlist) != list_length(input))
        return false;
    for (int position = 0; position < list_length(input); ++position) {
        const auto *entry = list_nth_node(TargetEntry, gather.targetlist, position);
        const Expr *value = entry->expr;
        if (IsA(value, Var))
            value = list_nth_node(TargetEntry, input, reinterpret_cast<const Var *>(value)->varattno - 1)->expr;
        else if (!IsA(value, Const))
            return false;
        if (entry->resjunk || !equal(value, list_nth_node(TargetEntry, input, position)->expr))
            return false;
    }
    return true;
}

List *one_column(void *value) { return lappend(NIL, makeTargetEntry(static_cast<Expr *>(value), 1, nullptr, false)); }

}  // namespace

void register_packing_node() { RegisterCustomScanMethods(&plan_methods); }

bool insert_packing_node(PlannedStmt &plan, const Packing &packing) {
    Plan *gather = plan.planTree;
    // The value of an init plan may lie out of line in a temporary table, which no worker can read.
    if (!IsA(gather, Gather) || castNode(Gather, gather)->initParam || !only_gathers(*gather))
        return false;

    // The leader has work that it cannot share, so it needs a core to itself.
    int &workers = castNode(Gather, gather)->num_workers;
    workers = std::min(workers, std::max(spare_cores(), 1));

    CustomScan *node = makeNode(CustomScan);
    Plan &common = node->scan.plan;
    outerPlan(&common) = std::exchange(outerPlan(gather), &common);
    common.parallel_safe = true;
    common.plan_node_id = gather->plan_node_id;  // it need only differ from the others that workers run
    common.targetlist = one_column(makeVar(INDEX_VAR, 1, BYTEAOID, -1, InvalidOid, 0));
    gather->targetlist = one_column(makeVar(OUTER_VAR, 1, BYTEAOID, -1, InvalidOid, 0));
    node->custom_scan_tlist = one_column(makeNullConst(BYTEAOID, -1, InvalidOid));
    node->custom_private = lappend(lappend(NIL, bytes_constant<PackingRule>({&packing.rule, 1})),
                                   bytes_constant<PackedColumn>(packing.columns));
    node->methods = &plan_methods;
    return true;
}

bool is_from_worker(TupleTableSlot *slot) { return DatumGetPointer(row_of(slot).values[0])[from_worker_byte]; }

PackedRows packed_rows_of(TupleTableSlot *slot) {
    char *block = DatumGetPointer(row_of(slot).values[0]);
    // It may be in another core's cache, and walking from row to row would wait for each in turn.
    for (size_t line = 0; line < std::min<size_t>(VARSIZE(block), Packer::block_bytes); line += 64)
        __builtin_prefetch(block + line, 1);
    return {block + block_header, VARSIZE(block) - block_header};
}

}  // namespace mh
