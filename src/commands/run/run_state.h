// What the stages of a run share.
#pragma once

#include "commands/run/column_plan.h"
#include "store/change_set.h"

namespace mh {

enum RowFlag : uint64 {
    is_delete = marked,  // a source row that meets delete_when, or a remembered delete
    in_scope = 2,        // a stored row that is missing unless the source has its key
    echoed = 4,          // a stored row that the source has too, as the first row of its key; that row was dropped
};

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
