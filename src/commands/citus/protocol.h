// What the coordinator tells each shard, beside the task.
//
// It puts a row into each shard of the table's inbox, which names the shards beside it, and selects
// merge_history.on_shard() of those rows. The write makes Citus commit on all workers or none, and the select reaches
// each shard over the connection that wrote it. A shard replies with the rows that the task returns, and then its
// answer.
#pragma once

#include "base/wire.h"
#include "commands/citus/provision.h"

namespace mh {

// Those that can change what a run does.
constexpr std::array<const char *, 14> shared_settings = {"search_path",
                                                          "TimeZone",
                                                          "DateStyle",
                                                          "IntervalStyle",
                                                          "extra_float_digits",
                                                          "bytea_output",
                                                          "lc_monetary",
                                                          "lock_timeout",
                                                          "maintenance_work_mem",
                                                          "work_mem",
                                                          "max_parallel_workers_per_gather",
                                                          "merge_history.shortcuts",
                                                          "merge_history.direct_writes",
                                                          "merge_history.find_rows"};

// The shards that lie side by side: of the target, of its companions, and of the source.
struct ShardNames {
    struct Name {
        Oid find() const { return get_relname_relid(table, get_namespace_oid(schema, false)); }

        const char *schema = nullptr;
        const char *table = nullptr;
    };

    void pass(Wire &wire) {
        for (Name &name : of)
            wire(name.schema, name.table);
    }
    std::optional<Oid> find(size_t index) const {
        if (!of[index].schema || !of[index].table)
            return std::nullopt;
        const Oid found = of[index].find();
        if (!OidIsValid(found))
            ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                    errmsg("shard \"%s\" is not on this node", of[index].table), errhint("Retry the transaction."));
        LockRelationOid(found, AccessShareLock);
        return found;
    }

    static constexpr size_t target = companion_count;
    static constexpr size_t source = companion_count + 1;
    std::array<Name, companion_count + 2> of;
};

// What a shard cannot learn from its marker.
struct ShardContext {
    void pass(Wire &wire) {
        wire(call, table_name, settings, found_end, pruned_end, added_columns, sequence_columns, sequence_defaults,
             wants_rows);
    }

    int64 call = 0;
    const char *table_name = nullptr;
    Array<const char *> settings = {};
    Moment found_end = 0;
    Moment pruned_end = 0;
    Array<const char *> added_columns = {};
    // Citus gives shards no default that draws from a sequence.
    Array<const char *> sequence_columns = {};
    Array<const char *> sequence_defaults = {};
    bool wants_rows = false;
};

inline const char *sent_rows_of(Oid inbox, int64 call) {
    return psprintf("FROM %s WHERE %s OPERATOR(pg_catalog.=) " INT64_FORMAT " AND place OPERATOR(pg_catalog.>=) 0",
                    qualified_name(inbox), inbox::call, call);
}

}  // namespace mh
