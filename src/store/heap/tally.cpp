#include "store/heap/tally.h"

#include "store/heap/read_ahead.h"

namespace mh {

Tally::Tally(double wanted_buckets, bool finds_missing) {
    const size_t bucket_bytes = sizeof(Sum) + sizeof(uint8) + (finds_missing ? 0 : sizeof(uint32));
    const size_t most_buckets = std::min(budget::sums.bytes() / bucket_bytes, 1uz << 27);
    const auto buckets = static_cast<size_t>(std::clamp(wanted_buckets, 1024.0, static_cast<double>(most_buckets)));
    sums_.fill_with_zeros(buckets);
    doubts_.fill_with_zeros(buckets);
    if (!finds_missing)
        in_source_.fill_with_zeros(buckets);
    for (Places &places : places_)
        places.limit = budget::places.bytes() / sizeof(Place);
}

void Tally::add(Side side, const PageTokens &page) {
    const std::span<const Place> rows = page.places().subspan(1);
    const std::span<const Fingerprint> tokens = page.tokens();
    for (const Place &row : rows)
        __builtin_prefetch(&sums_[bucket_of(row.key_hash)], 1);
    places_[side].add(page.places());
    rows_[side] += std::ssize(rows);

    const uint64 sign = side == source_side ? 1 : PG_UINT64_MAX;
    for (size_t index = 0; index < rows.size(); ++index) {
        const uint32 key_hash = rows[index].key_hash;
        const size_t bucket = bucket_of(key_hash);
        if (!in_source_.empty()) {
            if (side == source_side)
                in_source_[bucket] |= bit_of<uint32>(key_hash);
            else if (!(in_source_[bucket] & bit_of<uint32>(key_hash)))
                continue;
        }
        sums_[bucket][0] += sign * tokens[index][0];
        sums_[bucket][1] += sign * tokens[index][1];
        if (rows[index].is_doubted)
            doubts_[bucket] |= bit_of<uint8>(key_hash);
    }
}

bool Tally::settle() {
    constexpr size_t few_rows_per_bucket = 3;
    size_t differing = 0;
    for (size_t bucket = 0; bucket < sums_.size(); ++bucket)
        if ((sums_[bucket][0] | sums_[bucket][1]) != 0) {
            doubts_[bucket] = PG_UINT8_MAX;
            ++differing;
        }
    sums_.release();
    in_source_.release();
    if (static_cast<size_t>(rows(source_side)) <= few_rows_per_bucket * doubts_.size() ||
        differing <= doubts_.size() / 4)
        return true;
    doubts_.release();
    for (Places &places : places_)
        places.release();
    return false;
}

void Tally::find_doubted(Side side, Relation table, FunctionRef<void(ItemPointerData)> fetch) {
    Array<ItemPointerData> found;
    const auto hand_on = [&] {
        read_ahead(table, found);
        std::ranges::for_each(found, fetch);
        found.clear();
    };
    Places &places = places_[side];
    BlockNumber block = InvalidBlockNumber;
    const auto look_through = [&](std::span<const Place> some) {
        CHECK_FOR_INTERRUPTS();
        for (const Place &place : some)
            if (place.offset == InvalidOffsetNumber) {
                block = place.key_hash;
            } else if (doubts_[bucket_of(place.key_hash)] & bit_of<uint8>(place.key_hash)) {
                found.push({});
                ItemPointerSet(&found.back(), block, place.offset);
                if (found.size() == rows_read_ahead)
                    hand_on();
            }
    };
    std::array<Place, 1024> buffer;
    while (const size_t bytes = places.earlier.read(buffer.data(), sizeof(buffer)))
        look_through({buffer.data(), bytes / sizeof(Place)});
    look_through(places.recent);
    hand_on();
    places.release();
}

void Tally::Places::add(std::span<const Place> added) {
    if (recent.size() + added.size() > limit) {
        earlier.write(recent.begin(), recent.size() * sizeof(Place));
        recent.clear();
    }
    if (recent.size() + added.size() > recent.capacity())
        recent.reserve_large(std::min(limit, 4 * (recent.size() + added.size())));
    recent.resize(recent.size() + added.size());
    std::ranges::copy(added, recent.end() - added.size());
}

void Tally::Places::release() {
    recent.release();
    earlier.close();
}

}  // namespace mh
