// Runs a sequential scan whose result is the table's first columns, perhaps with the row's address. Those columns can
// be copied from the stored tuple in one piece, which spares the scan's projection and the packing of each value.
#pragma once

#include "read/packer.h"

namespace mh {

class LeadingScan {
public:
    // Null unless `input` is such a scan, and has begun.
    static LeadingScan *take_over(PlanState *input, Packer &packer);
    LeadingScan(ScanState *scan, Packer &packer) : scan_(scan), packer_(packer) {}

    // Packs rows until the block is full, or else to the end of the table and returns false.
    bool fill_block();

private:
    ScanState *scan_;
    Packer &packer_;
};

}  // namespace mh
