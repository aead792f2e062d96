// One call's way to the shards of a distributed table, and back.
//
// The coordinator puts a row into each shard of the table's inbox, which names the shards beside it, and selects
// merge_history.on_shard() of those rows. The write makes Citus commit on all workers or none, and the select reaches
// each shard over the connection that wrote it. The worker does the task with the same engine as on any table.
#pragma once

#include "base/wire.h"
#include "commands/report.h"

namespace mh {

class ShardCall {
public:
    // A large call is worth a connection for each shard.
    static void open(const Table &table, bool is_large, FunctionRef<void(const ShardCall &)> body);

    // The start of a statement that sends rows ahead; it goes on with the distribution value, this call's number, the
    // row's place from 0, and its values as texts.
    const char *insert_sql() const;
    Oid inbox() const { return inbox_; }
    int64 number() const { return number_; }
    // FROM and WHERE for those rows.
    const char *sent_rows_sql() const;

    // `describe` passes the task to a wire. `source` is a colocated table, or InvalidOid. Each shard's rows go to
    // `results`, if given, and its answer to `take_answer`.
    void run(const char *task, FunctionRef<void(Wire &)> describe, Oid source, const ResultSet *results,
             FunctionRef<void(Wire &)> take_answer) const;

private:
    explicit ShardCall(const Table &table);
    Array<const char *> values_in(std::span<const Shard> shards, Oid source) const;
    void announce(std::span<const Shard> shards, Oid source, int64 &reached) const;

    const Table &table_;
    Oid inbox_;
    int64 number_ = 0;
};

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
