// The coordinator's side of a call on a distributed table.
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

}  // namespace mh
