#include "store/heap/lasting_source.h"

#include "store/heap/filter.h"
#include "store/heap/gate.h"
#include "store/heap/key_scan.h"

namespace mh {
namespace {

constexpr BlockNumber fewest_pages = 8;
// Beyond this, fingerprints are cheaper than comparing each young row with its partner.
constexpr double most_young_share = 0.15;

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

LastingSource *LastingSource::recognize(Target &target, Statement &statement, Packer &packer) {
    const Query *query = statement.analysed();
    const Oid oid = query ? only_table_of(*query) : InvalidOid;
    if (!OidIsValid(oid))
        return nullptr;
    Relation source = table_open(oid, NoLock);
    const bool suits = can_skip_old_rows(target, source, packer) && RelationGetNumberOfBlocks(source) >= fewest_pages;
    table_close(source, NoLock);
    PlannedStmt *plan = suits ? pg_plan_query(static_cast<Query *>(copyObjectImpl(query)), "", 0, nullptr) : nullptr;
    return plan && only_selects_columns(*plan, oid) ? make<LastingSource>(target, statement, packer, plan, oid)
                                                    : nullptr;
}

LastingSource::LastingSource(Target &target, Statement &statement, Packer &packer, PlannedStmt *plan, Oid source)
    : target_(target), statement_(statement), packer_(packer), plan_(plan), source_(source) {
    for (int position = 0; position < list_length(plan->planTree->targetlist); ++position)
        selected_.push(castNode(Var, list_nth_node(TargetEntry, plan->planTree->targetlist, position)->expr)->varattno -
                       1);
    Relation relation = table_open(source, NoLock);
    digest_ = take_digest(relation);
    table_close(relation, NoLock);
}

LastingSource::Digest LastingSource::take_digest(Relation source) const {
    const Table &table = target_.table;
    const Packing &packing = packer_.packing();
    Array<uint64> facts = {GetSystemIdentifier(), MyDatabaseId, packing.rule.key_width, packing.rule.required_order};
    for (Relation relation : {source, target_.relation})
        facts.append(std::array<uint64, 2>{RelationGetRelid(relation), relation->rd_rel->relfilenode});
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        facts.push(table.layout.column(static_cast<Stamp>(stamp)));
    for (const PackedColumn &packed : packing.columns) {
        facts.append(std::array<uint64, 3>{static_cast<uint64>(packed.column),
                                           static_cast<uint64>(selected_[packed.position]), packed.compared});
        for (const FormData_pg_attribute *column :
             {&table.shape[packed.column], &std::as_const(*TupleDescAttr(source->rd_att, selected_[packed.position]))})
            facts.append(
                std::array<uint64, 3>{column->atttypid, static_cast<uint64>(column->atttypmod), column->attcollation});
    }
    const char *text = psprintf("%s %s", join(facts, " ", [](uint64 fact) { return psprintf(UINT64_FORMAT, fact); }),
                                table.layout.live_sql(table.layout.current_sql()));
    Digest digest;
    memcpy(digest.data(), VARDATA_ANY(DatumGetPointer(DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(text)))),
           digest.size());
    return digest;
}

Bytes LastingSource::note() const {
    // It may then have read another table.
    if (statement_.was_analysed_again())
        return {};
    // A snapshot's xmin is never after its own transaction's id, so what that has written is young.
    const FullTransactionId next = ReadNextFullTransactionId();
    const uint32 age = XidFromFullTransactionId(next) - target_.snapshot->xmin;
    return bytes_of(*make<Note>(
        Note{FullTransactionIdFromU64(U64FromFullTransactionId(next) - age), GetCurrentTransactionId(), digest_}));
}

std::optional<TransactionId> LastingSource::find_horizon(double source_rows) const {
    // Well before an id that is newer could compare as older.
    constexpr uint64 longest_age = uint64{1} << 30;
    constexpr int most_runs = 1000;
    std::optional<TransactionId> horizon;
    double written = 0;
    int runs = 0;
    walk_back(target_.table.registration, [&](const LoggedRun &run) {
        for (const Action action : {Action::inserted, Action::updated, Action::overwritten})
            written += static_cast<double>(run.counts[action]);
        if (written > most_young_share * source_rows || ++runs > most_runs)
            return false;
        Note note;
        if (run.settled.size() != sizeof(note))
            return true;
        memcpy(&note, run.settled.data(), sizeof(note));
        // A log that was restored or replicated has other writers.
        if (note.writer != run.written_by || note.digest != digest_)
            return true;
        if (U64FromFullTransactionId(ReadNextFullTransactionId()) - U64FromFullTransactionId(note.horizon) <
            longest_age)
            horizon = XidFromFullTransactionId(note.horizon);
        return false;
    });
    return horizon;
}

void LastingSource::pack(TupleTableSlot *stored, TupleTableSlot *selected, BlockHandler handle) {
    ExecClearTuple(selected);
    Row{selected->tts_values, selected->tts_isnull}.gather(selected_, row_of(stored));
    packer_.pack(ExecStoreVirtualTuple(selected));
    // Addresses are in the order of the source.
    for (PackedRow &row : packer_.block) {
        row.tag = tag_at(PointerGetDatum(&stored->tts_tid));
        target_.progress.count_read();
    }
    handle(packer_.block.rows());
    packer_.block.clear();
}

// The filter works the other way round here: it remembers the source's keys, so that giving up wastes only one scan.
std::optional<int64> LastingSource::compare(bool finds_missing, BlockHandler source_rows,
                                            StoredRowHandler stored_rows) {
    const Table &table = target_.table;
    const double expected_rows = this->expected_rows();
    const std::optional<TransactionId> horizon = find_horizon(expected_rows);
    if (!horizon)
        return std::nullopt;
    compat::check_permissions(*plan_);
    Relation source = table_open(source_, NoLock);
    Array<int> source_key;
    for (size_t part = 0; part < table.key.columns().size(); ++part)
        source_key.push(selected_[packer_.packing().columns[part].position]);

    Filter filter(Fingerprinter(source_key.size()), budget::filter.bytes());
    target_.progress.enter(Phase::reading);
    KeyScan keys(table, target_.snapshot, *horizon);
    keys.scan(source, source_key, Mark::in_scope, [&](PackedRows rows) {
        filter.remember(rows);
        return static_cast<double>(keys.young) <= most_young_share * expected_rows;
    });
    if (static_cast<double>(keys.young) > most_young_share * std::min(expected_rows, static_cast<double>(keys.seen))) {
        filter.discard();
        table_close(source, NoLock);
        return std::nullopt;
    }
    statement_.check_only();
    filter.seal();

    target_.progress.enter(Phase::scanning);
    const Scratch scratch;
    const auto fetch_stored = [&](const PackedRow &row) {
        scratch.use([&] { stored_rows(target_.fetch(row.handle()), row.handle()); });
    };
    filter.passes_strangers = finds_missing;
    keys.scan_live_rows(target_.relation, [&](PackedRows rows) {
        filter.sift(rows, fetch_stored);
        return true;
    });
    target_.progress.rows_scanned = keys.seen;

    target_.progress.enter(Phase::reading);
    TupleTableSlot *stored = table_slot_create(source, nullptr);
    TupleTableSlot *selected = MakeSingleTupleTableSlot(ExecTypeFromTL(plan_->planTree->targetlist), &TTSOpsVirtual);
    int64 unchanged = 0;
    const int64 set_aside = filter.finish(fetch_stored, [&](Handle handle, Marks marks) {
        // Its partner was set aside before another key with the same hash came.
        if (marks.has(Mark::echoed)) {
            ++unchanged;
            return;
        }
        ItemPointerData ctid = ctid_of(handle);
        if (!table_tuple_fetch_row_version(source, &ctid, SnapshotAny, stored))
            elog(ERROR, "a row of the source vanished");
        scratch.use([&] { pack(stored, selected, source_rows); });
    });
    ExecDropSingleTupleTableSlot(selected);
    ExecDropSingleTupleTableSlot(stored);
    table_close(source, NoLock);
    target_.progress.spilled |= filter.spilled();
    return set_aside + unchanged;
}

}  // namespace mh
