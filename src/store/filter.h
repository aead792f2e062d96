// Sets aside the source rows that equal a stored row, without keeping either: a stored row is only a fingerprint, the
// hash of its key and its handle. All other rows are candidates, which are compared exactly later.
#pragma once

#include "rows/spool.h"
#include "store/target.h"

namespace mh {

class Filter {
public:
    using SourceCandidate = FunctionRef<void(const PackedRow &)>;
    using StoredCandidate = FunctionRef<void(Handle, Marks)>;

    // Enough rows at a time for the cache misses of their probes to overlap.
    static constexpr size_t batch_size = 64;

    explicit Filter(size_t memory_limit);

    // `row` is packed as a source row would be; its tag is its handle.
    void remember(const PackedRow &row);
    // After the last stored row.
    void seal();

    void sift(PackedRows rows, SourceCandidate pass);
    // After the last source row. Nominates the stored rows that share a key hash with a source candidate, and those in
    // scope that no source row reached. Returns how many rows were unchanged.
    int64 finish(SourceCandidate pass, StoredCandidate nominate);

    size_t memory_used() const { return entries_.capacity() * sizeof(Entry) + slots_.capacity() * sizeof(Slot); }
    bool spilled() const { return parts_.size() > 1; }

private:
    using Fingerprint = std::array<uint64, 2>;

    struct Entry {
        Fingerprint fingerprint;
        Handle handle;
        uint32 key_hash;
        Marks marks;
        bool nominated;
    };
    struct Slot {
        uint32 key_hash;
        uint32 entry;  // from 1; 0 is free
    };
    // Beyond the memory limit, both sides are split by key hash, and the parts are filtered one after another.
    struct Part {
        SpillFile entries;
        RowSpool rows{0};
    };

    static Fingerprint fingerprint(const PackedRow &row);
    void split();
    void load(Part &part);
    void build_slots();
    Slot *home_of(uint32 key_hash) const { return &slots_[(uint64{key_hash} * slots_.capacity()) >> 32]; }
    Slot *slot_for(uint32 key_hash) const;
    void probe(std::span<const PackedRow *const> rows, SourceCandidate pass);
    int64 finish_part(StoredCandidate nominate);

    size_t most_entries_;
    Array<Entry> entries_;
    Array<Slot> slots_;
    SpillFile overflow_;
    size_t overflowed_ = 0;
    Array<Part *> parts_;
    size_t part_in_memory_ = 0;
};

}  // namespace mh
