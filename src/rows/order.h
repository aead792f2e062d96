// Comparing and hashing rows on some columns, by their types' default operator classes and their collations.
#pragma once

#include "rows/row.h"

namespace mh {

// InvalidOid if the type has no order.
inline Oid less_than_operator(Oid type) { return lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr; }

// A by-value Datum without the bits beyond its length, which are arbitrary.
inline uint64 significant_bits(Datum value, int length) { return value << (64 - 8 * length); }

// NULL equals NULL and comes before everything.
class RowOrder {
public:
    RowOrder(const Shape &shape, Columns columns);

    Columns columns() const { return columns_; }
    bool empty() const { return columns_.empty(); }

    int compare(const Row &left, const Row &right) const {
        for (size_t index = 0; index < columns_.size(); ++index) {
            const int column = columns_[index];
            const int result = ApplySortComparator(left.values[column], left.nulls[column], right.values[column],
                                                   right.nulls[column], &support_[index]);
            if (result != 0)
                return result;
        }
        return 0;
    }

private:
    Array<int> columns_;
    std::span<SortSupportData> support_;
};

// A number for the value of one column. Rows whose numbers differ are in that order by RowOrder too.
class OrderPrefix {
public:
    OrderPrefix(const Shape &shape, int column);

    uint64 operator()(const Row &row) const;

private:
    int column_;
    int signed_bytes_ = 0;
    SortSupport abbreviation_ = nullptr;
};

// Rows that RowOrder calls equal hash alike.
class RowHash {
public:
    RowHash(const Shape &shape, Columns columns);

    // Not if a type has no hash function.
    bool possible() const { return possible_; }
    uint32 operator()(const Row &row) const {
        constexpr uint64 golden_ratio = 0x9e3779b97f4a7c15;
        uint64 hash = 0;
        for (const Part &part : parts_) {
            hash ^= row.nulls[part.column] ? 1 : part.bits(row.values[part.column]);
            for (int round = 0; round < 2; ++round)
                hash = (hash ^ (hash >> 32)) * golden_ratio;
        }
        return static_cast<uint32>(hash >> 32);
    }

private:
    struct Part {
        int column;
        int length;
        Oid collation;
        FmgrInfo *function;  // null where equal values have equal bits

        uint64 bits(Datum value) const {
            return function ? DatumGetUInt32(FunctionCall1Coll(function, collation, value))
                            : significant_bits(value, length);
        }
    };

    Array<Part> parts_;
    bool possible_ = true;
};

}  // namespace mh
