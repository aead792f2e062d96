#include "store/heap/key_scan.h"

#include "store/address.h"

namespace mh {
namespace {

int bits_length(const Table &table) {
    const Columns key = table.key.columns();
    return key.size() == 1 && table.shape[key[0]].attbyval ? table.shape[key[0]].attlen : 0;
}

}  // namespace

KeyScan::KeyScan(const Table &table, Snapshot snapshot, TransactionId horizon)
    : table_(table),
      snapshot_(snapshot),
      horizon_(horizon),
      hash_(table.shape, table.key.columns()),
      codec_(table.shape, table.key.columns(), Toast::expand),
      bits_length_(bits_length(table)),
      fingerprinter_(table.key.columns().size()) {}

bool KeyScan::hand_on(size_t count, Handler handle) {
    const Fingerprint *fingerprints =
        bits_length_ > 0 ? fingerprints_.data() : fingerprinter_.with_fingerprints(keys_.rows()).fingerprints;
    keys_.clear();
    seen += static_cast<int64>(count);
    return count == 0 || handle({reinterpret_cast<char *>(rows_.data()), count * sizeof(PackedRow), fingerprints});
}

void KeyScan::scan(Relation relation, Columns key, Marks marks, bool only_live, Handler handle) {
    const Layout &layout = table_.layout;
    const Columns columns = table_.key.columns();
    int width = std::ranges::max(key) + 1;
    if (only_live)
        for (const int column : layout.current.exists()
                                    ? layout.columns({current_stamp, tombstone_stamp})
                                    : layout.columns({valid_from_stamp, valid_to_stamp, tombstone_stamp}))
            width = std::max(width, column + 1);

    seen = young = 0;
    TableScanDesc scan = table_beginscan_strat(relation, snapshot_, 0, nullptr, true, false);
    TupleTableSlot *slot = table_slot_create(relation, nullptr);
    Assert(TTS_IS_BUFFERTUPLE(slot));
    const Row stored = {slot->tts_values, slot->tts_isnull};
    const Row row = table_.shape.new_row();
    const Scratch scratch;
    Buffer page = InvalidBuffer;
    const auto fill = [&](size_t &count) {
        while (count < batch_size && table_scan_getnextslot(scan, ForwardScanDirection, slot)) {
            prefetch_page(slot, page);
            slot_getsomeattrs(slot, width);
            if (only_live && (!layout.is_current(stored) || layout.tombstone.is_set(stored)))
                continue;
            for (size_t part = 0; part < key.size(); ++part)
                row.copy(columns[part], stored, key[part]);
            // Freezing leaves this id in place. One from before a wraparound may look young, which only costs time.
            const TransactionId writer =
                HeapTupleHeaderGetRawXmin(reinterpret_cast<HeapTupleTableSlot *>(slot)->tuple->t_data);
            // A run may have left a source row without a key out as empty.
            const bool is_old = TransactionIdIsNormal(writer) && NormalTransactionIdPrecedes(writer, horizon_) &&
                                !row.nulls[columns[0]];
            young += !is_old;
            rows_[count] = {sizeof(PackedRow), hash_(row), tag_at(PointerGetDatum(&slot->tts_tid)), 0, marks};
            rows_[count].marks.set(Mark::must_compare, !is_old);
            if (bits_length_ > 0)
                fingerprints_[count] = {significant_bits(row.values[columns[0]], bits_length_), 0};
            else
                codec_.pack(row, keys_);
            ++count;
        }
    };
    for (bool goes_on = true; goes_on;) {
        CHECK_FOR_INTERRUPTS();
        size_t count = 0;
        scratch.use([&] { fill(count); });
        goes_on = hand_on(count, handle) && count == batch_size;
    }
    scratch.release();
    ExecDropSingleTupleTableSlot(slot);
    table_endscan(scan);
}

}  // namespace mh
