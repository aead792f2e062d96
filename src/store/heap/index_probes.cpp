#include "store/heap/index_probes.h"

namespace mh {
namespace {

struct Hit {
    size_t key;
    ItemPointerData ctid;
};

ScanKeyData equality_on(Relation index, size_t position) {
    const Oid type = index->rd_opcintype[position];
    const Oid equals = get_opfamily_member(index->rd_opfamily[position], type, type, BTEqualStrategyNumber);
    ScanKeyData key;
    ScanKeyEntryInitialize(&key, 0, static_cast<AttrNumber>(position + 1), BTEqualStrategyNumber, InvalidOid,
                           index->rd_indcollation[position], get_opcode(equals), 0);
    return key;
}

// The index starts with the key's columns, in some order.
Array<Hit> find_addresses(const Target &target, const RowCodec &codec, KeyBatch keys) {
    const size_t width = target.table.key.columns().size();
    Relation index = index_open(target.table.indexes.current, AccessShareLock);
    Array<ScanKeyData> wanted;
    for (size_t position = 0; position < width; ++position)
        wanted.push(equality_on(index, position));
    IndexScanDesc scan = compat::begin_index_scan(target.relation, index, target.snapshot, static_cast<int>(width));
    const Row row = target.table.shape.new_row();
    Array<Hit> hits;
    for (size_t key = 0; key < keys.size(); ++key) {
        codec.unpack_first(width, *keys[key], row);
        for (size_t position = 0; position < width; ++position) {
            const int column = index->rd_index->indkey.values[position] - 1;
            Assert(contains(target.table.key.columns(), column));
            wanted[position].sk_argument = row.values[column];
            wanted[position].sk_flags = row.nulls[column] ? SK_ISNULL | SK_SEARCHNULL : 0;
        }
        index_rescan(scan, wanted.begin(), static_cast<int>(width), nullptr, 0);
        while (const ItemPointerData *ctid = index_getnext_tid(scan, ForwardScanDirection)) {
            CHECK_FOR_INTERRUPTS();
            Assert(!scan->xs_recheck);
            hits.push({key, *ctid});
            if (keys.size() > 1)
                PrefetchBuffer(target.relation, MAIN_FORKNUM, ItemPointerGetBlockNumber(ctid));
        }
    }
    index_endscan(scan);
    index_close(index, NoLock);
    return hits;
}

}  // namespace

// As in a bitmap scan, an address may be used again after the index has let go of it, but only for a row that is too
// new for the snapshot. The index and the table take the same predicate locks as for SQL.
void probe_current_rows(Target &target, const RowCodec &codec, KeyBatch keys,
                        FunctionRef<void(size_t, const FoundRow &)> found) {
    Assert(IsMVCCSnapshot(target.snapshot));
    const Array<Hit> hits = find_addresses(target, codec, keys);
    if (hits.empty())
        return;
    IndexFetchTableData *heap = table_index_fetch_begin(target.relation);
    TupleTableSlot *slot = table_slot_create(target.relation, nullptr);
    for (Hit &hit : hits) {
        bool goes_on = false;
        if (!table_index_fetch_tuple(heap, &hit.ctid, target.snapshot, slot, &goes_on, nullptr))
            continue;
        pgstat_count_heap_fetch(target.relation);
        // The index may hold other rows too.
        if (const Row row = row_of(slot); target.table.layout.is_current(row))
            found(hit.key, {row, handle_at(PointerGetDatum(&slot->tts_tid))});
    }
    ExecDropSingleTupleTableSlot(slot);
    table_index_fetch_end(heap);
}

}  // namespace mh
