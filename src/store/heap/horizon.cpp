#include "store/heap/horizon.h"

namespace mh {
namespace {

// Beyond this, fingerprints are cheaper than comparing each young row with its partner.
constexpr double most_young_share = 0.1;

// By a sample of its pages. A wrong guess only costs time.
bool is_mostly_older(Relation table, Snapshot snapshot, TransactionId horizon) {
    constexpr uint64 most_pages = 64;
    const uint64 pages = RelationGetNumberOfBlocks(table);
    const uint64 sampled = std::min(pages, most_pages);
    int rows = 0;
    int young = 0;
    for (uint64 step = 0; step < sampled; ++step) {
        const auto block = static_cast<BlockNumber>((2 * step + 1) * pages / (2 * sampled));
        const Buffer buffer = ReadBuffer(table, block);
        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        Page page = BufferGetPage(buffer);
        const auto last = static_cast<OffsetNumber>(PageGetMaxOffsetNumber(page));
        for (OffsetNumber offset = FirstOffsetNumber; offset <= last; ++offset) {
            if (!ItemIdIsNormal(PageGetItemId(page, offset)))
                continue;
            HeapTupleData tuple = tuple_at(page, block, offset, RelationGetRelid(table));
            if (!HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer))
                continue;
            ++rows;
            young += !is_older(tuple, horizon);
        }
        UnlockReleaseBuffer(buffer);
    }
    return young <= most_young_share * rows;
}

}  // namespace

Horizon::Horizon(const Target &target, Relation source, const TokenRule &rule) : target_(target) {
    const Table &table = target.table;
    const std::array relations = {source, target.relation};
    Array<uint64> facts = {GetSystemIdentifier(), MyDatabaseId, rule.key_width, rule.required_order};
    for (Relation relation : relations)
        facts.append(std::array<uint64, 2>{RelationGetRelid(relation), relation->rd_rel->relfilenode});
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        facts.push(table.layout.column(static_cast<Stamp>(stamp)));
    for (const TokenRule::Column &column : rule.columns()) {
        facts.push(column.compared);
        for (size_t side = 0; side < relations.size(); ++side) {
            const FormData_pg_attribute &about = *TupleDescAttr(relations[side]->rd_att, column.on[side]);
            facts.append(std::array<uint64, 4>{static_cast<uint64>(about.attnum), about.atttypid,
                                               static_cast<uint64>(about.atttypmod), about.attcollation});
        }
    }
    const char *text = psprintf("%s %s", join(facts, " ", [](uint64 fact) { return psprintf(UINT64_FORMAT, fact); }),
                                table.layout.live_sql(table.layout.current_sql()));
    memcpy(digest_.data(), VARDATA_ANY(DatumGetPointer(DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(text)))),
           digest_.size());
}

Bytes Horizon::note() const {
    // A snapshot's xmin is never after its own transaction's id, so what that has written is young.
    const FullTransactionId next = ReadNextFullTransactionId();
    const uint32 age = XidFromFullTransactionId(next) - target_.snapshot->xmin;
    return bytes_of(*make<Note>(
        Note{FullTransactionIdFromU64(U64FromFullTransactionId(next) - age), GetCurrentTransactionId(), digest_}));
}

TransactionId Horizon::find_in_log(double source_rows) const {
    // Well before an id that is newer could compare as older.
    constexpr uint64 longest_age = uint64{1} << 30;
    constexpr int most_runs = 1000;
    TransactionId horizon = InvalidTransactionId;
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

TransactionId Horizon::find(Relation source, double source_rows) const {
    const TransactionId horizon = find_in_log(source_rows);
    return TransactionIdIsValid(horizon) && is_mostly_older(source, target_.snapshot, horizon) ? horizon
                                                                                               : InvalidTransactionId;
}

}  // namespace mh
