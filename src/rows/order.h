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

// Rows that RowOrder calls equal hash alike.
class RowHash {
public:
    RowHash(const Shape &shape, Columns columns);

    // Not if a type has no hash function.
    bool possible() const { return possible_; }
    uint32 operator()(const Row &row) const;

private:
    struct Part {
        int column;
        int length;
        Oid collation;
        FmgrInfo *function;  // null where equal values have equal bits
    };

    Array<Part> parts_;
    bool possible_ = true;
};

}  // namespace mh
