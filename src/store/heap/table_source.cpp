#include "store/heap/table_source.h"

#include "query/steering.h"
#include "store/heap/gate.h"
#include "store/heap/tally_scan.h"

namespace mh {
namespace {

constexpr BlockNumber fewest_pages = 8;

// Only a cheap guess, before anything is planned.
Oid only_table_of(const Query &query) {
    check_stack_depth();
    List *from = query.jointree->fromlist;
    if (list_length(from) != 1 || !IsA(linitial(from), RangeTblRef) || query.jointree->quals)
        return InvalidOid;
    const RangeTblEntry *entry = rt_fetch(linitial_node(RangeTblRef, from)->rtindex, query.rtable);
    if (entry->rtekind == RTE_SUBQUERY)
        return only_table_of(*entry->subquery);
    return entry->rtekind == RTE_RELATION ? entry->relid : InvalidOid;
}

bool only_selects_columns(const PlannedStmt &plan, Oid table) {
    const Plan *top = plan.planTree;
    if (!IsA(top, SeqScan) || top->qual || plan.subplans ||
        rt_fetch(reinterpret_cast<const Scan *>(top)->scanrelid, plan.rtable)->relid != table)
        return false;
    for (int position = 0; position < list_length(top->targetlist); ++position) {
        const auto *entry = list_nth_node(TargetEntry, top->targetlist, position);
        if (entry->resjunk || !IsA(entry->expr, Var) || castNode(Var, entry->expr)->varattno <= 0)
            return false;
    }
    return true;
}

}  // namespace

TableSource *TableSource::recognize(Target &target, Statement &statement, Packer &packer, bool takes_every_row) {
    const Query *query = statement.analysed();
    const Oid oid = query ? only_table_of(*query) : InvalidOid;
    if (!OidIsValid(oid))
        return nullptr;
    Relation source = table_open(oid, NoLock);
    const bool suits = can_tally(target, source, packer) && RelationGetNumberOfBlocks(source) >= fewest_pages;
    PlannedStmt *plan = suits ? pg_plan_query(static_cast<Query *>(copyObjectImpl(query)), "", 0, nullptr) : nullptr;
    TableSource *found = plan && only_selects_columns(*plan, oid)
                             ? make<TableSource>(target, statement, packer, plan, source, takes_every_row)
                             : nullptr;
    table_close(source, NoLock);
    return found;
}

TableSource::TableSource(Target &target, Statement &statement, Packer &packer, PlannedStmt *plan, Relation source,
                         bool takes_every_row)
    : target_(target),
      statement_(statement),
      packer_(packer),
      plan_(plan),
      toast_factor_(1 +
                    static_cast<double>(toast_pages_of(RelationGetRelid(source))) / RelationGetNumberOfBlocks(source)) {
    List *selected = plan->planTree->targetlist;
    for (int position = 0; position < list_length(selected); ++position)
        selected_.push(castNode(Var, list_nth_node(TargetEntry, selected, position)->expr)->varattno - 1);

    const Packing &packing = packer.packing();
    rule_ = {{RelationGetRelid(source), target.table.oid},
             InvalidTransactionId,
             packing.rule.key_width,
             packing.rule.required_order,
             0,
             {}};
    for (const PackedColumn &packed : packing.columns)
        rule_.all_columns[rule_.width++] = {{selected_[packed.position], packed.column}, packed.compared};
    if (takes_every_row && target.table.has_log)
        horizon_ = make<Horizon>(target, source, rule_);
}

// If the statement was analysed again, it may have read another table.
Bytes TableSource::note() const { return horizon_ && !statement_.was_analysed_again() ? horizon_->note() : Bytes(); }

// As many as a query would get for the larger table.
size_t TableSource::workers_for(Relation source) const {
    if (!IsUnderPostmaster || IsInParallelMode() || expected_rows() < parallel_setup_cost ||
        !can_tally_in_parallel(target_, source))
        return 0;
    int workers = 0;
    for (Relation table : {source, target_.relation}) {
        RelOptInfo *described = makeNode(RelOptInfo);
        described->reloptkind = RELOPT_BASEREL;
        described->pages = RelationGetNumberOfBlocks(table);
        described->rel_parallel_workers = RelationGetParallelWorkers(table, -1);
        if (described->rel_parallel_workers == 0)
            return 0;
        if (!rule_.is_by_age())
            count_toast_table(RelationGetRelid(table), described);
        workers = std::max(workers,
                           compute_parallel_worker(described, described->pages, -1, max_parallel_workers_per_gather));
    }
    return workers_beside_leader(workers);
}

int64 TableSource::read_doubted(Tally &tally, Relation source, BlockHandler handle) {
    TupleTableSlot *stored = table_slot_create(source, nullptr);
    TupleTableSlot *selected = MakeSingleTupleTableSlot(ExecTypeFromTL(plan_->planTree->targetlist), &TTSOpsVirtual);
    const Scratch scratch;
    int64 count = 0;
    tally.find_doubted(source_side, source, [&](ItemPointerData ctid) {
        ++count;
        // Our snapshot keeps the row from being vacuumed.
        if (!table_tuple_fetch_row_version(source, &ctid, SnapshotAny, stored))
            elog(ERROR, "a row of the source vanished");
        scratch.use([&] {
            ExecClearTuple(selected);
            Row{selected->tts_values, selected->tts_isnull}.gather(selected_, row_of(stored));
            packer_.pack(ExecStoreVirtualTuple(selected));
            // Addresses are in the order of the source.
            for (PackedRow &row : packer_.block)
                row.tag = tag_at(PointerGetDatum(&ctid));
            if (rule_.is_by_age())
                target_.progress.count_read(static_cast<int64>(packer_.block.count()));
            handle(packer_.block.rows());
            packer_.block.clear();
        });
    });
    ExecDropSingleTupleTableSlot(selected);
    ExecDropSingleTupleTableSlot(stored);
    return count;
}

std::optional<int64> TableSource::compare(bool finds_missing, BlockHandler source_rows, StoredRowHandler stored_rows) {
    compat::check_permissions(*plan_);
    Relation source = table_open(rule_.tables[source_side], NoLock);
    if (horizon_)
        rule_.horizon = horizon_->find(source, expected_rows());
    const bool by_age = rule_.is_by_age();

    // By age, the sums differ only for keys that come or go.
    Tally tally(by_age ? expected_rows() / 2 : expected_rows(), finds_missing);
    Progress &progress = target_.progress;
    std::optional<int64> unchanged;
    scan_into(tally, rule_, source, target_, workers_for(source), [&] {
        if (!tally.settle())
            return progress.forget_read();
        progress.enter(Phase::matching);
        unchanged = tally.rows(source_side) - read_doubted(tally, source, source_rows);
        const Scratch scratch;
        tally.find_doubted(target_side, target_.relation, [&](ItemPointerData ctid) {
            const Handle handle = handle_at(PointerGetDatum(&ctid));
            scratch.use([&] { stored_rows(target_.fetch(handle), handle); });
        });
        progress.rows_scanned = tally.rows(target_side);
        progress.rows_skipped = by_age ? *unchanged : 0;
    });
    if (unchanged)
        statement_.check_only();
    progress.spilled |= tally.spilled();
    table_close(source, NoLock);
    return unchanged;
}

}  // namespace mh
