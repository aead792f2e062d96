// Which source column goes where, and what becomes of the others on both sides.
#pragma once

#include "commands/run/source.h"

namespace mh {

// All but `extra` are columns of the target, in its order.
struct ColumnPlan {
    ColumnPlan(const Table &table, const Source &source, const RunArguments &arguments);

    Packing packing;
    Array<int> in_source;
    Array<int> provided;  // those, the ones that are made NULL, and the inferred flag
    Array<int> absent;    // the other data columns
    Array<int> extra;     // positions in the source
};

// Deals with the extra columns as `policy` says. Returns those that it added to the table, which must not be open.
Array<int> settle_extra_columns(const Table &table, const Source &source, const ColumnPlan &plan, ExtraColumns policy);

}  // namespace mh
