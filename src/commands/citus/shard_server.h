// A worker's side of a call on a distributed table. It does the task with the same engine as on any table.
#pragma once

#include "base/wire.h"
#include "commands/report.h"

namespace mh {

// What the coordinator asks of one shard.
struct ShardTask {
    const char *name;
    const Table &table;
    const char *source;  // the shard of a colocated source, or else FROM and WHERE for the rows that were sent ahead
    bool source_was_sent;
    Wire &request;
    Wire &answer;
    const ResultSet *results;
};

// merge_history.on_shard(). Its arguments can come from any role, so it does nothing that the role could not do itself.
void serve_shard(Oid inbox, Datum shard_names, Datum request, const ResultSet &replies,
                 FunctionRef<void(const ShardTask &)> perform);

}  // namespace mh
