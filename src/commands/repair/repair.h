// What undo(), erase() and prune() have in common: the owner's turn, the edits, and a row in the log of repairs.
#pragma once

#include "store/change_set.h"

namespace mh {

class Repair {
public:
    // Returns what `body` does.
    static int64 run(Oid table, const char *name, FunctionRef<int64(Repair &)> body);

    // The start of a statement for read(), up to WHERE.
    const char *select_sql(Columns columns) const;
    void read(Statement statement, Columns columns, StoredRowHandler visit);
    // Those of a row that remove() needs, and `more`.
    Array<int> columns_to_remove(Columns more = {});
    void remove(const Row &row, Handle handle) { changes.apply({Edit::remove, row, handle}); }

    Target &target;
    const Table &table;
    Registration registration;  // saved afterwards
    RowCodec codec;             // of whole rows
    ChangeSet changes;

private:
    explicit Repair(Target &opened);
};

}  // namespace mh
