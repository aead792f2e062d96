// Computes generated columns for rows that did not come through the executor.
#pragma once

#include "rows/row.h"

namespace mh {

class GeneratedColumns {
public:
    enum Which { all, only_virtual };

    GeneratedColumns(Relation relation, Which which);

    // Allocates in the current memory context.
    void compute(const Row &row) const;

private:
    struct Generated {
        int column;
        ExprState *value;
    };

    Array<Generated> columns_;
    ExprContext *context_ = nullptr;
};

}  // namespace mh
