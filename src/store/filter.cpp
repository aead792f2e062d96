#define XXH_INLINE_ALL
#include <xxhash.h>

#include "store/filter.h"

namespace mh {
namespace {

constexpr size_t slots_per_two_entries = 3;

// Random for each process and never shown, so that nobody can craft a change with the old row's fingerprint.
std::array<uint8, XXH3_SECRET_DEFAULT_SIZE> secret;

void draw_secret() {
    static int drawn_by = 0;
    if (drawn_by == MyProcPid)
        return;
    if (!pg_strong_random(secret.data(), secret.size()))
        ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values"));
    drawn_by = MyProcPid;
}

}  // namespace

Filter::Filter(size_t memory_limit)
    : most_entries_(
          std::min<size_t>(memory_limit / (sizeof(Entry) + sizeof(Slot) * slots_per_two_entries / 2), PG_INT32_MAX)) {
    draw_secret();
}

Filter::Fingerprint Filter::fingerprint(const PackedRow &row) {
    const XXH128_hash_t hash = XXH3_128bits_withSecret(row.content(), row.content_size(), secret.data(), secret.size());
    return {hash.low64, hash.high64};
}

void Filter::remember(const PackedRow &row) {
    if (entries_.size() == most_entries_) {
        overflow_.write(entries_.begin(), entries_.size() * sizeof(Entry));
        overflowed_ += entries_.size();
        entries_.clear();
    } else if (entries_.size() == entries_.capacity()) {
        entries_.reserve(std::min(most_entries_, std::max<size_t>(64, entries_.size() * 2)));
    }
    entries_.push({fingerprint(row), row.handle(), row.key_hash, row.marks, false});
}

void Filter::seal() {
    if (overflowed_ == 0)
        return build_slots();
    split();
    load(*parts_[0]);
}

void Filter::split() {
    // Each part has two file buffers, so their number has a limit too; a tenth is room for uneven parts.
    constexpr size_t most_parts = 256;
    const size_t count =
        std::min(most_parts, (overflowed_ + entries_.size()) / (most_entries_ - most_entries_ / 10) + 1);
    parts_.resize(count);
    std::ranges::generate(parts_, make<Part>);
    for (size_t present = entries_.size(); present > 0;) {
        for (size_t index = 0; index < present; ++index) {
            CHECK_FOR_INTERRUPTS();
            parts_[entries_[index].key_hash % count]->entries.write(&entries_[index], sizeof(Entry));
        }
        present = overflow_.read(entries_.begin(), most_entries_ * sizeof(Entry)) / sizeof(Entry);
    }
    overflow_.close();
}

void Filter::load(Part &part) {
    entries_.clear();
    std::array<Entry, 256> buffer;
    while (const size_t bytes = part.entries.read(buffer.data(), sizeof(buffer))) {
        CHECK_FOR_INTERRUPTS();
        entries_.append({buffer.data(), bytes / sizeof(Entry)});
    }
    part.entries.close();
    build_slots();
}

Filter::Slot *Filter::slot_for(uint32 key_hash) const {
    Slot *slot = home_of(key_hash);
    while (slot->entry != 0 && slot->key_hash != key_hash)
        if (++slot == slots_.begin() + slots_.capacity())
            slot = slots_.begin();
    return slot;
}

void Filter::build_slots() {
    slots_.release();
    slots_.reserve(entries_.size() * slots_per_two_entries / 2 + 1);
    memset(slots_.begin(), 0, slots_.capacity() * sizeof(Slot));
    for (size_t index = 0; index < entries_.size(); ++index) {
        CHECK_FOR_INTERRUPTS();
        if (index + batch_size < entries_.size())
            __builtin_prefetch(home_of(entries_[index + batch_size].key_hash));
        Entry &entry = entries_[index];
        Slot &slot = *slot_for(entry.key_hash);
        if (slot.entry == 0)
            slot = {entry.key_hash, static_cast<uint32>(index + 1)};
        else  // rows that share a hash are left to the exact comparison
            entry.nominated = entries_[slot.entry - 1].nominated = true;
    }
}

void Filter::sift(PackedRows rows, SourceCandidate pass) {
    std::array<const PackedRow *, batch_size> batch;
    size_t count = 0;
    for (const PackedRow &row : rows) {
        const size_t part = parts_.empty() ? 0 : row.key_hash % parts_.size();
        if (part != part_in_memory_) {
            parts_[part]->rows.add(row);
            continue;
        }
        __builtin_prefetch(home_of(row.key_hash));
        batch[count++] = &row;
        if (count == batch_size)
            probe({batch.data(), std::exchange(count, 0)}, pass);
    }
    probe({batch.data(), count}, pass);
}

// Only the first source row of a key hash can be set aside, so the exact comparison sees each duplicate, and knows
// which came first.
void Filter::probe(std::span<const PackedRow *const> rows, SourceCandidate pass) {
    std::array<Entry *, batch_size> entries;
    std::array<Fingerprint, batch_size> fingerprints;
    for (size_t index = 0; index < rows.size(); ++index) {
        const uint32 number = slot_for(rows[index]->key_hash)->entry;
        entries[index] = number == 0 ? nullptr : &entries_[number - 1];
    }
    for (size_t index = 0; index < rows.size(); ++index)
        __builtin_prefetch(entries[index], 1);
    for (size_t index = 0; index < rows.size(); ++index)
        fingerprints[index] = fingerprint(*rows[index]);
    for (size_t index = 0; index < rows.size(); ++index) {
        Entry *entry = entries[index];
        if (entry && !entry->nominated && !entry->marks.has(Mark::echoed) && !entry->marks.has(Mark::must_compare) &&
            rows[index]->marks.empty() && entry->fingerprint == fingerprints[index]) {
            entry->marks.set(Mark::echoed);
            continue;
        }
        if (entry)
            entry->nominated = true;
        pass(*rows[index]);
    }
}

int64 Filter::finish_part(StoredCandidate nominate) {
    int64 unchanged = 0;
    for (const Entry &entry : entries_) {
        CHECK_FOR_INTERRUPTS();
        if (entry.nominated || (entry.marks.has(Mark::in_scope) && !entry.marks.has(Mark::echoed)))
            nominate(entry.handle, entry.marks);
        else if (entry.marks.has(Mark::echoed))
            ++unchanged;
    }
    return unchanged;
}

int64 Filter::finish(SourceCandidate pass, StoredCandidate nominate) {
    int64 unchanged = finish_part(nominate);
    while (++part_in_memory_ < parts_.size()) {
        Part &part = *parts_[part_in_memory_];
        load(part);
        while (const RowBlock *rows = part.rows.next_block())
            sift(rows->rows(), pass);
        unchanged += finish_part(nominate);
    }
    entries_.release();
    slots_.release();
    return unchanged;
}

}  // namespace mh
