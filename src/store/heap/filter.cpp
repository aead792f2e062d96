#include "store/heap/filter.h"

namespace mh {
namespace {

constexpr size_t slots_per_two_entries = 3;

}  // namespace

Filter::Filter(Fingerprinter of_source, size_t memory_limit)
    : of_source_(std::move(of_source)),
      of_stored_(of_source_.width()),
      most_entries_(
          std::min<size_t>(memory_limit / (sizeof(Entry) + sizeof(Slot) * slots_per_two_entries / 2), PG_INT32_MAX)) {}

void Filter::make_room() {
    if (entries_.size() == most_entries_) {
        overflow_.write(entries_.begin(), entries_.size() * sizeof(Entry));
        overflowed_ += entries_.size();
        entries_.clear();
    } else {
        entries_.reserve_large(std::min(most_entries_, std::max(64uz, entries_.size() * 2)));
    }
}

void Filter::remember(PackedRows rows) {
    const Fingerprint *fingerprint = of_stored_.with_fingerprints(rows).fingerprints;
    for (const PackedRow &row : rows) {
        if (entries_.size() == entries_.capacity())
            make_room();
        entries_.push({*fingerprint++, row.handle(), row.hash, row.marks, false});
    }
}

void Filter::seal() {
    if (overflowed_ == 0)
        return build_slots();
    split();
    load(*parts_[0]);
}

void Filter::split() {
    // Each part has three file buffers, so their number has a limit too; a tenth is room for uneven parts.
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
    slots_.fill_with_zeros(entries_.size() * slots_per_two_entries / 2 + 1);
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
    const Fingerprint *next_fingerprint = of_source_.with_fingerprints(rows).fingerprints;
    std::array<Probe, batch_size> batch;
    size_t count = 0;
    for (const PackedRow &row : rows) {
        const Fingerprint *fingerprint = next_fingerprint++;
        const size_t part = parts_.empty() ? 0 : row.hash % parts_.size();
        if (part != part_in_memory_) {
            parts_[part]->rows.add(row);
            parts_[part]->fingerprints.write(fingerprint, sizeof(Fingerprint));
            continue;
        }
        batch[count++] = {&row, fingerprint};
        if (count == batch_size)
            probe({batch.data(), std::exchange(count, 0)}, pass);
    }
    if (count > 0)
        probe({batch.data(), count}, pass);
}

Filter::Entry *Filter::entry_for(uint32 key_hash) const {
    const uint32 number = slot_for(key_hash)->entry;
    return number == 0 ? nullptr : &entries_[number - 1];
}

// Both sides often come in much the same order, so the next entries are tried first. Where several have one hash they
// are all nominated, and any will do.
std::array<Filter::Entry *, Filter::batch_size> Filter::find(std::span<const Probe> probes) const {
    std::array<Entry *, batch_size> found;
    Entry *next = entry_for(probes[0].row->hash);
    if (!next)
        next = entries_.end();
    for (const Entry *ahead = next; ahead < std::min(next + probes.size(), entries_.end()); ahead += 2)
        __builtin_prefetch(ahead, 1);
    for (size_t index = 0; index < probes.size(); ++index) {
        const uint32 key_hash = probes[index].row->hash;
        Entry *last = next + std::min<ptrdiff_t>(3, entries_.end() - next);
        Entry *entry = std::ranges::find(next, last, key_hash, &Entry::key_hash);
        found[index] = entry == last ? nullptr : entry;
        if (found[index])
            next = entry + 1;
        else
            __builtin_prefetch(home_of(key_hash));
    }
    for (size_t index = 0; index < probes.size(); ++index)
        if (!found[index])
            __builtin_prefetch(found[index] = entry_for(probes[index].row->hash), 1);
    return found;
}

// Only the first source row of a key hash can be set aside, so the exact comparison sees each duplicate, and knows
// which came first.
void Filter::probe(std::span<const Probe> probes, SourceCandidate pass) {
    const std::array<Entry *, batch_size> entries = find(probes);
    for (size_t index = 0; index < probes.size(); ++index) {
        const auto [row, fingerprint] = probes[index];
        Entry *entry = entries[index];
        if (entry && !entry->nominated && !entry->marks.has(Mark::echoed) && !entry->marks.has(Mark::must_compare) &&
            row->marks.empty() && entry->fingerprint == *fingerprint) {
            entry->marks.set(Mark::echoed);
            continue;
        }
        if (entry)
            entry->nominated = true;
        pass(*row);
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
    Array<Fingerprint> fingerprints;
    while (++part_in_memory_ < parts_.size()) {
        Part &part = *parts_[part_in_memory_];
        load(part);
        while (const RowBlock *rows = part.rows.next_block()) {
            size_t count = 0;
            for (auto row = rows->begin(); row != rows->end(); ++row)
                ++count;
            fingerprints.resize(count);
            part.fingerprints.read(fingerprints.begin(), count * sizeof(Fingerprint));
            sift({rows->rows().data, rows->size(), fingerprints.begin()}, pass);
        }
        part.fingerprints.close();
        unchanged += finish_part(nominate);
    }
    entries_.release();
    slots_.release();
    return unchanged;
}

}  // namespace mh
