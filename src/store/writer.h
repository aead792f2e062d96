// The ways of writing one step of a change set. Each writes every row that it is given, or fails.
#pragma once

#include "rows/packed.h"
#include "store/target.h"

namespace mh {

struct WriteStep {
    CmdType operation;
    // The rows come packed by this; for an update or a delete their tag is their Handle, and they come in its order.
    const RowCodec &codec;
    // The packed columns that are written. In an insert the others take their defaults.
    Columns assigned;
    // Null at the end.
    FunctionRef<const PackedRow *()> next;
    // Optional. Gets each row's data columns as stored; inserted rows come in the order given.
    FunctionRef<void(const PackedRow &, const Row &)> written;
    // Updates that must happen in the order given, which is not that of their handles: one frees a value for the next.
    bool in_given_order = false;
    // Inserts of rows that were stored before, whose identity columns get their old values.
    bool restores = false;
    // Updates that only close or reopen versions.
    bool sets_ends = false;
};

using Writer = FunctionRef<void(const WriteStep &)>;

// Set-based SQL, with all that PostgreSQL does for it. AFTER triggers wait for the caller's AfterTriggerEndQuery.
void write_by_sql(Target &target, const WriteStep &step);

}  // namespace mh
