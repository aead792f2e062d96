#include "commands/run/archive.h"

namespace mh {
namespace {

constexpr size_t most_snapshots = 100000;

// With the columns that it skips, if any.
size_t compared_size(const PackedRow &row) { return row.size() - sizeof(PackedRow); }

}  // namespace

Snapshots::Snapshots(const Job &job) : table_(job.table), type_(session_timezone) {
    const int position = job.source.snapshot_position();
    if (position != no_column && TimeType(job.source[position], nullptr).is_time())
        type_ = TimeType(job.source[position], session_timezone);
    if (const Share *share = job.arguments.share) {
        for (const Datum value : share->snapshots)
            number_of(value);
        is_complete_ = true;
    }
}

uint32 Snapshots::number_of(Datum value) {
    const Moment time = type_.read(value);
    if (last_.number != 0 && last_.time == time)
        return last_.number;
    const auto place = std::ranges::lower_bound(by_time_, time, {}, &Known::time) - by_time_.begin();
    if (place == std::ssize(by_time_) || by_time_[place].time != time) {
        if (is_complete_)
            raise_concurrent_change(table_, "Its source got another snapshot while it was read.");
        if (count() == most_snapshots)
            ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                    errmsg("source has more than %zu snapshots", most_snapshots),
                    errhint("All rows of a snapshot have one value in snapshot_column. Rows that have times of their "
                            "own are events."));
        by_time_.push({time, static_cast<uint32>(count() + 1)});
        std::rotate(by_time_.begin() + place, by_time_.end() - 1, by_time_.end());
    }
    last_ = by_time_[place];
    return last_.number;
}

void Snapshots::rank() {
    ranks_.resize(count() + 1);
    for (size_t rank = 0; rank < count(); ++rank)
        ranks_[by_time_[rank].number] = rank;
}

TimestampTz Snapshots::time(size_t rank) const {
    return type_.type() == TIMESTAMPTZOID ? by_time_[rank].time : table_.clock().instant_of_local(by_time_[rank].time);
}

void Snapshots::naming_errors(const size_t &current, Work body) const {
    with_reworded_error(body, [&](ErrorData &error) {
        if (current < count())
            error.message = psprintf("in snapshot %s: %s", type_.show(by_time_[current].time), error.message);
    });
}

void DistinctRows::add(PackedRows rows) {
    constexpr size_t worthwhile_repeats = 4;
    for (PackedRow &row : rows) {
        row.hash = 0;
        COMP_CRC32C(row.hash, row.content(), compared_size(row));
    }
    prefetch_equals(rows);
    for (const PackedRow &row : rows) {
        // A larger row would swell the buffer of its file.
        if (!parts_.empty() && row.size() <= RowSpool::buffer_bytes / 4) {
            parts_[uint64{row.hash} * parts_.size() >> 32]->add(row);
            continue;
        }
        gather(row);
        if (!is_full())
            continue;
        if (sightings_.size() < worthwhile_repeats * offsets_.size())
            open_parts();
        flush();
    }
}

void DistinctRows::open_parts() {
    while (parts_.size() < std::clamp<size_t>(budget::archive_parts.bytes() / RowSpool::buffer_bytes, 4, 256))
        parts_.push(in_context(owner_, [] { return make<RowSpool>(0); }));
}

void DistinctRows::finish() {
    flush();
    for (RowSpool *part : parts_) {
        while (const PackedRow *row = part->next()) {
            gather(*row);
            if (is_full())
                flush();
        }
        flush();
    }
}

void DistinctRows::prefetch_equals(PackedRows rows) const {
    if (offsets_.empty())
        return;
    for (const PackedRow &row : rows)
        __builtin_prefetch(&slots_[row.hash & (slots_.size() - 1)]);
    for (const PackedRow &row : rows)
        if (const uint32 known = slots_[row.hash & (slots_.size() - 1)].row; known != 0)
            for (size_t line = 0; line < 3; ++line)
                __builtin_prefetch(rows_.rows().data + offsets_[known - 1] + 64 * line);
}

void DistinctRows::gather(const PackedRow &row) {
    if (offsets_.size() * 2 >= slots_.size())
        grow();
    const auto is_it = [&](const PackedRow &known) {
        return known.size() == row.size() && known.marks == row.marks &&
               memcmp(known.content(), row.content(), compared_size(row)) == 0;
    };
    size_t place = row.hash & (slots_.size() - 1);
    while (slots_[place].row != 0 &&
           (slots_[place].hash != row.hash || !is_it(rows_.at(offsets_[slots_[place].row - 1]))))
        place = (place + 1) & (slots_.size() - 1);
    if (slots_[place].row == 0) {
        offsets_.push(rows_.size());
        rows_.add(row);
        slots_[place] = {row.hash, static_cast<uint32>(offsets_.size())};
    }
    sightings_.push({slots_[place].row - 1, static_cast<uint32>(row.tag)});
}

// The buffers grow by doubling, and flush() needs a half more for the sightings.
bool DistinctRows::is_full() const {
    const size_t used =
        rows_.size() + offsets_.size() * (2 * sizeof(size_t) + 2 * sizeof(Slot)) + sightings_.size() * sizeof(Sighting);
    return used > budget::distinct_rows.bytes() / 2 || sightings_.size() == PG_INT32_MAX;
}

void DistinctRows::grow() {
    const Array<Slot> old = slots_;
    slots_.resize(std::max(64uz, slots_.size() * 2));
    std::ranges::fill(slots_, Slot{});
    for (const Slot &slot : old) {
        size_t place = slot.hash & (slots_.size() - 1);
        while (slot.row != 0 && slots_[place].row != 0)
            place = (place + 1) & (slots_.size() - 1);
        if (slot.row != 0)
            slots_[place] = slot;
    }
}

void DistinctRows::flush() {
    with_own_memory([&] {
        Array<uint32> ends;
        Array<uint32> snapshots;
        ends.resize(offsets_.size());
        snapshots.resize(sightings_.size());
        std::ranges::fill(ends, 0);
        for (const Sighting &sighting : sightings_)
            ++ends[sighting.row];
        std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32{0});
        for (const Sighting &sighting : sightings_)
            snapshots[ends[sighting.row]++] = sighting.snapshot;

        RowBlock extended;
        for (size_t index = 0; index < offsets_.size(); ++index) {
            CHECK_FOR_INTERRUPTS();
            const PackedRow &row = rows_.at(offsets_[index]);
            const uint32 first = index == 0 ? 0 : ends[index - 1];
            extended.clear();
            PackedRow &copy = extended.extend(extended.add(row),
                                              std::as_bytes(std::span(snapshots).subspan(first, ends[index] - first)));
            copy.tag = row.trailer_bytes;
            sorted_.add(copy);
        }
    });
    rows_.clear();
    offsets_.clear();
    sightings_.clear();
    std::ranges::fill(slots_, Slot{});
}

}  // namespace mh
