// What the stages of a run share.
#pragma once

#include "commands/run/column_plan.h"
#include "store/change_set.h"

namespace mh {

struct RunState {
    const RunArguments &arguments;
    Missing missing;
    Target &target;
    const Table &table;
    const ColumnPlan &columns;
    const Packing &source_packing;
    const RowCodec &source_codec;  // of columns.key_first
    const RowCodec &stored_codec;  // the same, then the carried columns, the period and the version
    LoggedRun &logged;
    ChangeSet &changes;

    int64 rows_in_scope = 0;
    int64 rows_missing = 0;

    // Counts a change, and returns the flags that report it.
    uint64 count(Action action) const {
        ++logged.counts[action];
        return reported_as(action);
    }
};

}  // namespace mh
