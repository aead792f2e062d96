// What undo(), erase() and prune() have in common: the owner's turn, the edits, and a row in the log of repairs.
#pragma once

#include "commands/citus/shard_call.h"
#include "commands/citus/shard_server.h"
#include "store/change_set.h"

namespace mh {

// What a repair does to the rows of a table, or of one shard.
struct RepairTask {
    enum Kind { undo, erase, prune };

    Kind kind;
    Array<int64> runs = {};  // to undo, in order
    Jsonb *key = nullptr;
    TimestampTz before = 0;
};

constexpr const char *repair_task = "repair";

class Repair {
public:
    // `prepare` may fill in the task, and returns whether there is anything to do. Returns how many versions went.
    static int64 run(Oid table, RepairTask &task, FunctionRef<bool(Repair &)> prepare = {});
    static void serve(const ShardTask &shard);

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
    int64 change_rows(const RepairTask &task);
    int64 change_shards(RepairTask &task);
    void pass_answer(Wire &wire, int64 &removed);
};

}  // namespace mh
