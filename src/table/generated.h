// Computes generated columns for rows that did not come through the executor.
#pragma once

#include "table/table.h"

namespace mh {

class GeneratedColumns {
public:
    explicit GeneratedColumns(const Table &table);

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
