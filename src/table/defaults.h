// The defaults of a table's columns, for a new version that lacks only some values, or whose values must be known
// before it is written.
#pragma once

#include "table/table.h"

namespace mh {

class Defaults {
public:
    // A dry run takes NULL for a volatile default, which could use up a sequence's values.
    Defaults(const Table &table, bool dry_run) : table_(table), dry_run_(dry_run) {}

    // NULL if it has none. Allocates in the current memory context.
    void fill(const Row &row, int column);
    // Shows the column's domain a NULL that no conversion has shown it.
    void check_null(const Row &row, int column) const;

private:
    struct Prepared {
        bool is_ready;
        ExprState *value;  // null for NULL
        bool is_left_out;  // by a dry run
    };

    MemoryContext owner_ = CurrentMemoryContext;
    const Table &table_;
    bool dry_run_;
    std::span<Prepared> prepared_;
    ExprContext *context_ = nullptr;
};

}  // namespace mh
