// What the rules of versioning ask of whoever stores the versions.
#pragma once

#include "catalog/run_log.h"
#include "rows/column_set.h"
#include "rows/handle.h"

namespace mh {

// What to tell the caller of a row once it is written, when its defaults and triggers have had their say.
struct Outcome {
    int64 run = 0;
    Action action = Action::unchanged;     // nothing to tell
    bool follows_previous_insert = false;  // that row is then its old row
    int64 expired_by = 0;                  // a run that ended the row before it was written
};

struct Edit {
    enum Kind {
        open,     // a new version, or a new row of a plain table
        restore,  // a version that was stored once, with all its values
        set_end,  // closes or reopens a version
        rewrite,  // overwrites values, or moves a bound
        remove,
    };

    Kind kind;
    Row row;  // as it is to be; for a removal, as it is
    Handle handle = Handle::none;
    Columns changed = {};
    // An opened row has the carried columns too. Otherwise they take their defaults.
    bool is_complete = false;
    // If not 0, it must wait for the edits of lower turns, which make room for it.
    uint64 turn = 0;

    Outcome outcome = {};
    const Row *stored = nullptr;    // of a rewrite
    const Row *replaced = nullptr;  // the outcome's old row
};

class EditSink {
public:
    virtual void apply(const Edit &edit) = 0;
    // Adds a row to a companion.
    virtual void remember(Companion companion, const Row &row, ColumnSet skips, const LoggedRun &run) = 0;
    // Gives the key's kept versions this row's values in the overwrite_all columns.
    virtual void overwrite_kept(const Row &row) = 0;

    virtual bool reports() const = 0;
    // Of a change that waits for no write. Either row may be null.
    virtual void report(int64 run, Action action, const Row *old_row, const Row *new_row) = 0;
};

}  // namespace mh
