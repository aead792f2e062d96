// Scans a heap for its rows' keys and ages, and looks at no other value.
#pragma once

#include "store/heap/fingerprints.h"
#include "table/table.h"

namespace mh {

// Each row is handed on without content: its tag is its address, and its fingerprint that of its key. It is marked
// must_compare unless its writer had ended before the horizon. The handler returns whether to go on.
class KeyScan {
public:
    using Handler = FunctionRef<bool(PackedRows)>;

    KeyScan(const Table &table, Snapshot snapshot, TransactionId horizon);

    // These columns have the types of the table's key.
    void scan(Relation relation, Columns key, Marks marks, Handler handle) {
        scan(relation, key, marks, false, handle);
    }
    void scan_live_rows(Relation target, Handler handle) { scan(target, table_.key.columns(), {}, true, handle); }

    // Of the last scan.
    int64 seen = 0;
    int64 young = 0;

private:
    static constexpr size_t batch_size = 128;

    void scan(Relation relation, Columns key, Marks marks, bool only_live, Handler handle);
    bool hand_on(size_t count, Handler handle);

    const Table &table_;
    Snapshot snapshot_;
    TransactionId horizon_;
    RowHash hash_;
    RowCodec codec_;
    int bits_length_;  // of a key that is one value and its own fingerprint; else 0
    Fingerprinter fingerprinter_;
    RowBlock keys_;
    std::array<PackedRow, batch_size> rows_;
    std::array<Fingerprint, batch_size> fingerprints_;
};

// Pages are read from their end to their start, which the processor does not foresee.
inline void prefetch_page(TupleTableSlot *slot, Buffer &previous) {
    const Buffer buffer = reinterpret_cast<BufferHeapTupleTableSlot *>(slot)->buffer;
    if (std::exchange(previous, buffer) == buffer || !BufferIsValid(buffer))
        return;
    const char *page = BufferGetPage(buffer);
    for (int line = BLCKSZ - 64; line > 0; line -= 64)
        __builtin_prefetch(page + line);
}

}  // namespace mh
