// Entries of btree indexes as packed rows, so that one process can describe them and another insert them.
#pragma once

#include "store/writer.h"

namespace mh {

// The hint for an update that keeps an index's keys: a btree then looks for dead rows before it splits a page. SQL
// always gives it. But a version is closed only once, so dead rows cannot pile up that way, and the search is wasted.
bool is_churned_by(const IndexInfo &index, const WriteStep &update);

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
    uint64 indexes_churned_by(const WriteStep &update) const;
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
