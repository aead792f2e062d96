#include "store/heap/index_probes.h"

#include "store/heap/read_ahead.h"

namespace mh {
namespace {

struct Hits {
    Array<size_t> keys;
    Array<ItemPointerData> addresses;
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
Hits find_addresses(const Target &target, const RowCodec &codec, KeyBatch keys) {
    const size_t width = target.table.key.columns().size();
    Relation index = index_open(target.table.indexes.current, AccessShareLock);
    Array<ScanKeyData> wanted;
    for (size_t position = 0; position < width; ++position)
        wanted.push(equality_on(index, position));
    IndexScanDesc scan = compat::begin_index_scan(target.relation, index, target.snapshot, static_cast<int>(width));
    const Row row = target.table.shape.new_row();
    Hits hits;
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
            hits.keys.push(key);
            hits.addresses.push(*ctid);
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
    const Hits hits = find_addresses(target, codec, keys);
    if (hits.keys.empty())
        return;
    IndexFetchTableData *heap = table_index_fetch_begin(target.relation);
    TupleTableSlot *slot = table_slot_create(target.relation, nullptr);
    for (size_t hit = 0; hit < hits.keys.size(); ++hit) {
        if (const size_t left = hits.keys.size() - hit; hit % rows_read_ahead == 0 && left > 1)
            read_ahead(target.relation, {&hits.addresses[hit], std::min(left, rows_read_ahead)});
        bool goes_on = false;
        if (!table_index_fetch_tuple(heap, &hits.addresses[hit], target.snapshot, slot, &goes_on, nullptr))
            continue;
        pgstat_count_heap_fetch(target.relation);
        // The index may hold other rows too.
        if (const Row row = row_of(slot); target.table.layout.is_current(row))
            found(hits.keys[hit], {row, handle_at(PointerGetDatum(&slot->tts_tid))});
    }
    ExecDropSingleTupleTableSlot(slot);
    table_index_fetch_end(heap);
}

}  // namespace mh
