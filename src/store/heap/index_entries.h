// Entries of btree indexes as packed rows, so that one process can describe them and another insert them.
#pragma once

#include "rows/packed.h"
#include "store/address.h"

namespace mh {

// The hint that SQL gives an index for an update. A btree then clears out old versions before it splits a page.
bool keeps_its_keys(const IndexInfo &index, Columns assigned);

// A packed row has the columns of all these indexes, its Handle as its tag, and its Bits as its trailer.
class IndexEntries {
public:
    static constexpr size_t most_indexes = 64;

    // One for each index.
    struct Bits {
        uint64 taking;
        uint64 unchanged;
    };

    IndexEntries(Relation table, std::span<const Oid> indexes);

    const RowCodec &codec() const { return codec_; }
    // For a row that was just written.
    uint64 indexes_taking(TupleTableSlot *row, EState *state) const;
    uint64 indexes_unchanged_by(Columns assigned) const;
    // Into the indexes that have their bit in `among`.
    void insert(PackedRows rows, uint64 among) const;
    void close() const;

private:
    struct Index {
        Relation relation;
        IndexInfo *info;
        Array<int> columns;
        ExprState *predicate;
    };

    static Array<Index> open(std::span<const Oid> indexes);
    Array<int> all_columns() const;

    Relation table_;
    Shape shape_;
    Array<Index> indexes_;
    RowCodec codec_;
    Row row_;
    Row entry_;
    Scratch scratch_;
};

}  // namespace mh
