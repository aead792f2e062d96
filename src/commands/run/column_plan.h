// Which source column goes where, and what becomes of the others on both sides.
#pragma once

#include "commands/run/source.h"

namespace mh {

// All but `extra` are columns of the target.
struct ColumnPlan {
    ColumnPlan(const Table &table, const Source &source);

    std::span<int> position_in_source;  // by column; no_column if it is not provided
    Array<int> provided;                // in table order
    Array<int> key_first;               // the same: the key, the order columns, then the rest
    Array<int> absent;                  // data columns that are not provided
    Array<int> carried;                 // those of them that a new version takes over
    Array<int> extra;                   // positions in the source
};

// Deals with the extra columns as `policy` says. The table must not be open.
void settle_extra_columns(const Table &table, const Source &source, const ColumnPlan &plan, ExtraColumns policy);

}  // namespace mh
