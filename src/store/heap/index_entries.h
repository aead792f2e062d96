// Entries of btree indexes as packed rows, so that one process can describe them and another insert them.
#pragma once

#include "rows/packed.h"
#include "store/address.h"

namespace mh {

// Whether a parallel worker would make the same entry as this process.
bool worker_can_maintain(Relation index, const IndexInfo &info);

// A packed row has the columns of all these indexes, its Handle as its tag, and in its trailer a bit for each index
// that takes it.
class IndexEntries {
public:
    static constexpr size_t most_indexes = 64;

    IndexEntries(Relation table, std::span<const Oid> indexes);

    const RowCodec &codec() const { return codec_; }
    // For a row that was just written.
    uint64 indexes_taking(TupleTableSlot *row, EState *state) const;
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
