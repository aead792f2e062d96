// Sets aside the source rows that equal a stored row, without keeping either: a stored row is only a fingerprint, the
// hash of its key and its handle. All other rows are candidates, which are compared exactly later.
#pragma once

#include "rows/spool.h"
#include "store/heap/fingerprints.h"

namespace mh {

class Filter {
public:
    using SourceCandidate = FunctionRef<void(const PackedRow &)>;
    using StoredCandidate = FunctionRef<void(Handle, Marks)>;

    // Enough rows at a time for the cache misses of their probes to overlap.
    static constexpr size_t batch_size = 128;

    Filter(Fingerprinter of_source, size_t memory_limit);

    // They have the compared columns, packed as a source row would have them, and their handles as tags.
    void remember(PackedRows rows);
    // After the last stored row.
    void seal();

    void sift(PackedRows rows, SourceCandidate pass);
    // After the last source row. Nominates the stored rows that share a key hash with a source candidate, and those in
    // scope that no source row reached. Returns how many rows were unchanged.
    int64 finish(SourceCandidate pass, StoredCandidate nominate);

    size_t memory_used() const { return entries_.capacity() * sizeof(Entry) + slots_.capacity() * sizeof(Slot); }
    bool spilled() const { return parts_.size() > 1; }

private:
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
        SpillFile fingerprints;  // of those rows
    };

    struct Probe {
        const PackedRow *row;
        const Fingerprint *fingerprint;
    };

    void make_room();
    void split();
    void load(Part &part);
    void build_slots();
    Slot *home_of(uint32 key_hash) const { return &slots_[(uint64{key_hash} * slots_.capacity()) >> 32]; }
    Slot *slot_for(uint32 key_hash) const;
    Entry *entry_for(uint32 key_hash) const;
    std::array<Entry *, batch_size> find(std::span<const Probe> probes) const;
    void probe(std::span<const Probe> probes, SourceCandidate pass);
    int64 finish_part(StoredCandidate nominate);

    Fingerprinter of_source_;
    Fingerprinter of_stored_;
    size_t most_entries_;
    Array<Entry> entries_;
    Array<Slot> slots_;
    SpillFile overflow_;
    size_t overflowed_ = 0;
    Array<Part *> parts_;
    size_t part_in_memory_ = 0;
};

}  // namespace mh
