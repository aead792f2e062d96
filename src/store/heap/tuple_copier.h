// Packs the rows of a plan. Where they are the first columns of stored tuples, it copies those in one piece, which
// spares the packing of each value; and it runs a sequential scan itself, so as to prefetch its pages.
#pragma once

#include "read/packer.h"

namespace mh {

class TupleCopier {
public:
    explicit TupleCopier(Packer &packer);

    // Like Packer::pack().
    bool pack(TupleTableSlot *slot);
    // Packs rows of `input` until the block is full, or else to the end and returns false.
    bool fill_block(PlanState *input, ExprContext *per_row);

private:
    static bool can_run(PlanState *input);
    bool selects_leading_columns(const PlanState *input) const;
    bool run(ScanState *scan);
    void prefetch(TupleTableSlot *slot);
    size_t leading_bytes(TupleTableSlot *slot) const;

    Packer &packer_;
    int width_;
    bool takes_tuples_;
    Array<int> expanded_positions_;
    std::optional<bool> runs_scan_;
    Buffer page_ = InvalidBuffer;
};

}  // namespace mh
