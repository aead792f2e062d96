// Tells which rows of two tables may differ, without pairing any.
//
// A row is a token of 128 bits, and belongs to a bucket by its key. The source's tokens are added to their buckets and
// the target's taken away. Tokens of different rows are as good as independent random numbers (see fingerprints.h), so
// a bucket ends at zero only if both sides have the same rows in it. The rows of the other buckets are in doubt. Each
// row's address is noted on the way, in order, to find those again.
#pragma once

#include "rows/spool.h"

namespace mh {

enum Side { source_side, target_side };

// A row. With no offset it stands before those of a page, and has that page's number in place of a hash.
struct Place {
    uint32 key_hash;
    OffsetNumber offset;
    bool is_doubted;  // whatever the sums say; and so are all rows with its key
};

// The rows of one page: its Place and theirs, then their tokens.
class PageTokens {
public:
    explicit PageTokens(std::span<char> bytes)
        : bytes_(bytes), count_((bytes.size() - sizeof(Place)) / (sizeof(Place) + sizeof(Fingerprint))) {}
    static constexpr size_t size_for(size_t rows) { return (rows + 1) * sizeof(Place) + rows * sizeof(Fingerprint); }

    Bytes bytes() const { return std::as_bytes(bytes_); }
    std::span<Place> places() const { return {reinterpret_cast<Place *>(bytes_.data()), count_ + 1}; }
    std::span<Fingerprint> tokens() const {
        return {reinterpret_cast<Fingerprint *>(places().data() + count_ + 1), count_};
    }

private:
    std::span<char> bytes_;
    size_t count_;
};

class Tally {
public:
    // Without `finds_missing`, most target rows whose key the source lacks are passed over.
    Tally(double wanted_buckets, bool finds_missing);

    // All of the source comes first.
    void add(Side side, const PageTokens &page);
    // False if the buckets were too few to narrow the rows down. Nothing is then left to do.
    bool settle();
    // Once for each side. The rows of a page come together.
    void find_doubted(Side side, Relation table, FunctionRef<void(ItemPointerData)> fetch);

    int64 rows(Side side) const { return rows_[side]; }
    bool spilled() const { return places_[0].earlier.used() || places_[1].earlier.used(); }

private:
    using Sum = Fingerprint;
    struct Places {
        void add(std::span<const Place> added);
        void release();

        size_t limit = 0;
        Array<Place> recent;
        SpillFile earlier;
    };

    size_t bucket_of(uint32 key_hash) const { return (uint64{key_hash} * doubts_.size()) >> 32; }
    // Tells the keys of one bucket further apart.
    template <typename Word>
    static Word bit_of(uint32 key_hash) {
        return Word{1} << (key_hash % (8 * sizeof(Word)));
    }

    Array<Sum> sums_;
    Array<uint8> doubts_;
    Array<uint32> in_source_;  // empty with `finds_missing`
    std::array<Places, 2> places_;
    std::array<int64, 2> rows_{};
};

}  // namespace mh
