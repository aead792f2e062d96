#include "store/heap/packing_node.h"

#include "store/address.h"
#include "store/heap/fingerprints.h"
#include "store/heap/tuple_copier.h"

namespace mh {
namespace {

constexpr const char *node_name = "merge_history packing";
// A block travels as a bytea: a header, the rows, and perhaps their fingerprints. With a header this long it never
// gets a short length word, which would misalign them.
struct BlockHeader {
    uint32 length_word;
    bool from_worker;
    size_t rows_size;
    std::array<char, 112> unused;
};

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
    Fingerprinter *fingerprinter;
    TupleCopier *copier;
    bool exhausted;
};

void begin(CustomScanState *node, EState *executor, int flags) {
    const auto *plan = castNode(CustomScan, node->ss.ps.plan);
    PlanState *input = outerPlanState(node) = ExecInitNode(outerPlan(plan), executor, flags);
    const Packing packing = {read_constant<PackingRule>(plan->custom_private, 0)[0],
                             Array<PackedColumn>(read_constant<PackedColumn>(plan->custom_private, 1))};
    auto &state = *reinterpret_cast<PackingState *>(node);
    const Shape &shape = *make<Shape>(shape_of(packing.rule.table));
    state.packer = make<Packer>(shape, ExecGetResultType(input), packing, tag_at);
    state.copier = make<TupleCopier>(*state.packer);
    if (packing.rule.sent != Sent::values && IsParallelWorker())
        state.fingerprinter = make<Fingerprinter>(shape, packing.columns, state.packer->codec());
}

// Not through the plan, which can be printed.
void share_key(CustomScanState *, ParallelContext *, void *shared) { *static_cast<Secrets *>(shared) = secrets(); }
void adopt_key(CustomScanState *, shm_toc *, void *shared) { adopt_secrets(*static_cast<Secrets *>(shared)); }

// Leaves each row its header and its trailer. Returns their size.
size_t strip(PackedRows rows) {
    char *out = rows.data;
    for (auto next = rows.begin(); next != rows.end();) {
        PackedRow header = *next;
        const std::span<const char> trailer = (*next).trailer<const char>();
        ++next;
        header.bytes = static_cast<uint32>(sizeof(PackedRow) + trailer.size());
        memcpy(out, &header, sizeof(header));
        std::ranges::copy(trailer, out + sizeof(header));
        out += header.bytes;
    }
    return out - rows.data;
}

TupleTableSlot *next_block(CustomScanState *node) {
    auto &state = *reinterpret_cast<PackingState *>(node);
    RowBlock &block = state.packer->block;
    TupleTableSlot *result = ExecClearTuple(node->ss.ss_ScanTupleSlot);
    block.restart_after(sizeof(BlockHeader));
    if (!state.exhausted)
        state.packer->explaining_errors(
            [&] { state.exhausted = !state.copier->fill_block(outerPlanState(node), node->ss.ps.ps_ExprContext); });
    if (block.count() == 0)
        return result;
    PackedRows rows = {block.rows().data + sizeof(BlockHeader), block.size() - sizeof(BlockHeader)};
    if (state.fingerprinter) {
        const std::span fingerprints(state.fingerprinter->with_fingerprints(rows).fingerprints, block.count());
        if (state.packer->packing().rule.sent == Sent::fingerprint)
            rows.size = strip(rows);
        block.end_with(sizeof(BlockHeader) + rows.size, std::as_bytes(fingerprints));
    }
    auto *header = reinterpret_cast<BlockHeader *>(block.rows().data);
    SET_VARSIZE(header, block.size());
    header->from_worker = IsParallelWorker();
    header->rows_size = rows.size;
    result->tts_values[0] = PointerGetDatum(header);
    result->tts_isnull[0] = false;
    return ExecStoreVirtualTuple(result);
}

Node *create_state(CustomScan *) {
    static const CustomExecMethods methods = [] {
        CustomExecMethods filled = {};
        filled.CustomName = node_name;
        filled.BeginCustomScan = begin;
        filled.ExecCustomScan = next_block;
        filled.EstimateDSMCustomScan = [](CustomScanState *, ParallelContext *) { return sizeof(Secrets); };
        filled.InitializeDSMCustomScan = share_key;
        filled.InitializeWorkerCustomScan = adopt_key;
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

BlockHeader *header_of(TupleTableSlot *slot) {
    return reinterpret_cast<BlockHeader *>(DatumGetPointer(row_of(slot).values[0]));
}

List *one_column(void *value) { return lappend(NIL, makeTargetEntry(static_cast<Expr *>(value), 1, nullptr, false)); }

}  // namespace

void register_packing_node() { RegisterCustomScanMethods(&plan_methods); }

bool insert_packing_node(PlannedStmt &plan, const Packing &packing) {
    Plan *gather = plan.planTree;
    // The value of an init plan may lie out of line in a temporary table, which no worker can read.
    if (!IsA(gather, Gather) || castNode(Gather, gather)->initParam || !only_gathers(*gather))
        return false;

    int &workers = castNode(Gather, gather)->num_workers;
    workers = workers_beside_leader(workers);

    // The plan is finished, so the node is built as set_plan_references would leave it. The Gather sends the workers
    // whatever is below it, and the receiver of the rows takes their type from the plan, not from the query.
    CustomScan *node = makeNode(CustomScan);
    Plan &common = node->scan.plan;
    outerPlan(&common) = std::exchange(outerPlan(gather), &common);
    common.parallel_safe = common.parallel_aware = true;
    common.plan_node_id = gather->plan_node_id;  // it need only differ from the others that workers run
    common.targetlist = one_column(makeVar(INDEX_VAR, 1, BYTEAOID, -1, InvalidOid, 0));
    gather->targetlist = one_column(makeVar(OUTER_VAR, 1, BYTEAOID, -1, InvalidOid, 0));
    node->custom_scan_tlist = one_column(makeNullConst(BYTEAOID, -1, InvalidOid));
    node->custom_private = lappend(lappend(NIL, bytes_constant<PackingRule>({&packing.rule, 1})),
                                   bytes_constant<PackedColumn>(packing.columns));
    node->methods = &plan_methods;
    return true;
}

bool is_from_worker(TupleTableSlot *slot) { return header_of(slot)->from_worker; }

PackedRows packed_rows_of(TupleTableSlot *slot) {
    BlockHeader *header = header_of(slot);
    Assert(reinterpret_cast<uintptr_t>(header) % alignof(PackedRow) == 0 && VARATT_IS_4B_U(header));
    char *block = reinterpret_cast<char *>(header);
    // It may be in another core's cache, and walking from row to row would wait for each in turn.
    for (size_t line = 0; line < std::min<size_t>(VARSIZE(block), 2 * Packer::block_bytes); line += 64)
        __builtin_prefetch(block + line, 1);
    const size_t rows_end = sizeof(BlockHeader) + header->rows_size;
    return {block + sizeof(BlockHeader), header->rows_size,
            VARSIZE(block) > rows_end ? reinterpret_cast<Fingerprint *>(block + rows_end) : nullptr};
}

}  // namespace mh
