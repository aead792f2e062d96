#include "table/distribution.h"

#include "query/statement.h"
#include "table/other_extensions.h"

namespace mh {
namespace {

void ask_citus(const char *columns, std::initializer_list<Oid> types, const char *catalog, const char *more, Oid table,
               RowHandler visit) {
    Statement statement(psprintf("SELECT %s FROM pg_catalog.%s WHERE logicalrelid OPERATOR(pg_catalog.=) $1 %s",
                                 columns, catalog, more));
    statement.with_texts({}).with(OIDOID, ObjectIdGetDatum(table)).planned_once(plans_on_other_catalogs());
    for (const Oid type : types)
        statement.returning(type);
    with_snapshot(GetLatestSnapshot(), [&] { statement.read(visit); });
}

}  // namespace

bool has_citus() { return OidIsValid(get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE)); }

std::optional<Distribution> distribution_of(Oid table) {
    std::optional<Distribution> found;
    // No snapshot can be taken in parallel mode, and no plan that has one reads a distributed table.
    if (has_citus() && !IsInParallelMode())
        ask_citus("pg_catalog.column_to_column_name(logicalrelid, partkey), colocationid", {TEXTOID, INT4OID},
                  "pg_dist_partition", "AND partmethod OPERATOR(pg_catalog.=) 'h'", table, [&](const Row &row) {
                      found = {get_attnum(table, TextDatumGetCString(row.values[0])) - 1, DatumGetInt32(row.values[1])};
                  });
    return found;
}

Array<Shard> shards_of(Oid table) {
    Array<Shard> shards;
    MemoryContext caller = CurrentMemoryContext;
    ask_citus(
        "shardminvalue::pg_catalog.int4, shardmaxvalue::pg_catalog.int4, pg_catalog.shard_name(logicalrelid, shardid)",
        {INT4OID, INT4OID, TEXTOID}, "pg_dist_shard", "ORDER BY 1", table, [&](const Row &row) {
            List *parts = textToQualifiedNameList(DatumGetTextPP(row.values[2]));
            shards.push({DatumGetInt32(row.values[0]), DatumGetInt32(row.values[1]),
                         MemoryContextStrdup(caller, strVal(llast(parts)))});
        });
    return shards;
}

int64 most_shards_on_a_node(Oid table) {
    int64 most = 0;
    ask_citus("pg_catalog.count(*)", {INT8OID}, "pg_dist_shard JOIN pg_catalog.pg_dist_placement USING (shardid)",
              "GROUP BY groupid", table, [&](const Row &row) { most = std::max(most, DatumGetInt64(row.values[0])); });
    return most;
}

}  // namespace mh
