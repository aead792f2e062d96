// Makes a tally's tokens of the rows of a heap page.
#pragma once

#include "rows/order.h"
#include "store/heap/fingerprints.h"
#include "store/heap/page_scan.h"
#include "store/heap/tally.h"
#include "store/heap/tuple_walker.h"

namespace mh {

// Only numbers, so that it can be sent to a parallel worker.
struct TokenRule {
    struct Column {
        std::array<int, 2> on;  // each side
        bool compared;
    };

    std::span<const Column> columns() const { return {all_columns.data(), width}; }

    bool is_by_age() const { return TransactionIdIsValid(horizon); }

    std::array<Oid, 2> tables;
    // If there is one, a token stands for the row's key alone, and a row that is not older is in doubt.
    TransactionId horizon;
    // The columns start with the key. A source row is in doubt if it has NULL in the first, or in the next
    // `required_order`: it may have to be left out, or refused.
    size_t key_width;
    size_t required_order;
    size_t width;
    std::array<Column, MaxHeapAttributeNumber> all_columns;
};

// Freezing leaves this id in place. One from before a wraparound may look young, which only costs time.
inline bool is_older(const HeapTupleData &tuple, TransactionId horizon) {
    const TransactionId writer = HeapTupleHeaderGetRawXmin(tuple.t_data);
    return TransactionIdIsNormal(writer) && NormalTransactionIdPrecedes(writer, horizon);
}

class Tokenizer {
public:
    // `shape` is the target's. Only the rows that meet `condition`, which is SQL or null, have tokens.
    Tokenizer(const TokenRule &rule, Side side, Relation relation, const Shape &shape, const char *condition);

    // Good until the next call.
    PageTokens tokens_of(PageScan &page);

private:
    // A column of the target, and the one of this side that has its values.
    struct Link {
        int column;
        int stored;
    };

    static Array<Link> link(std::span<const TokenRule::Column> columns, Side side);
    static Array<Link> link_compared(const TokenRule &rule, Side side);
    static Array<int> columns_of(std::span<const Link> links);
    std::optional<size_t> take_apart(HeapTupleData &tuple) const;
    void take(std::span<const Link> links) const;
    bool add(HeapTupleData &tuple, size_t position);

    const TransactionId horizon_;
    const Shape stored_shape_;
    TupleWalker walker_;
    TupleTableSlot *slot_;
    const Row stored_;
    const Row row_;

    const Array<Link> key_;
    const Array<Link> compared_;
    Array<int> required_;
    const RowHash hash_;
    const RowCodec codec_;
    Fingerprinter fingerprinter_;
    int key_length_ = 0;    // if the key is one value and its own fingerprint
    int copied_width_ = 0;  // if the compared columns are the tuple's first, and are packed by copying them
    ExprState *condition_ = nullptr;
    ExprContext *context_ = nullptr;

    Scratch scratch_;
    RowBlock packed_;
    std::array<Fingerprint, MaxHeapTuplesPerPage> fingerprints_;
    alignas(Fingerprint) std::array<char, PageTokens::size_for(MaxHeapTuplesPerPage)> result_;
};

}  // namespace mh
