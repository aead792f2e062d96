#include "table/other_extensions.h"

#include "query/statement.h"

namespace mh {
namespace {

// Where an extension lists its tables for all to read.
struct Listing {
    const char *extension;
    const char *schema;
    const char *relation;
    const char *condition;  // $1 is the table, $2 its schema's name and $3 its own
    const char *what;
};

constexpr std::array<Listing, 3> listings = {{
    {"citus", "pg_catalog", "pg_dist_partition",
     "logicalrelid OPERATOR(pg_catalog.=) $1 AND partmethod OPERATOR(pg_catalog.<>) 'h'",
     "a Citus table that is not hash-distributed"},
    {"timescaledb", "timescaledb_information", "hypertables",
     "hypertable_schema OPERATOR(pg_catalog.=) $2 AND hypertable_name OPERATOR(pg_catalog.=) $3",
     "a TimescaleDB hypertable"},
    {"timescaledb", "timescaledb_information", "chunks",
     "chunk_schema OPERATOR(pg_catalog.=) $2 AND chunk_name OPERATOR(pg_catalog.=) $3",
     "a chunk of a TimescaleDB hypertable"},
}};

Datum name_datum(const char *name) { return DirectFunctionCall1(namein, CStringGetDatum(name)); }

bool lists(const Listing &listing, Oid table) {
    const Oid schema = get_namespace_oid(listing.schema, true);
    const Oid relation = OidIsValid(schema) ? get_relname_relid(listing.relation, schema) : InvalidOid;
    if (!OidIsValid(relation) || !OidIsValid(get_extension_oid(listing.extension, true)))
        return false;
    Statement statement(psprintf("SELECT FROM %s WHERE %s", qualified_name(relation), listing.condition));
    statement.on(relation).planned_once(plans_on_other_catalogs()).with(OIDOID, ObjectIdGetDatum(table));
    statement.with(NAMEOID, name_datum(get_namespace_name(get_rel_namespace(table))));
    statement.with(NAMEOID, name_datum(get_rel_name(table)));
    uint64 rows = 0;
    with_snapshot(GetLatestSnapshot(), [&] { rows = statement.read([](const Row &) {}); });
    return rows > 0;
}

}  // namespace

PlanCache &plans_on_other_catalogs() {
    // Not in an initializer, whose guard an error would leave locked.
    static PlanCache *plans = nullptr;
    if (!plans)
        plans = in_context(CacheMemoryContext, make<PlanCache>);
    return *plans;
}

void refuse_table_of_other_extension(Oid table) {
    for (const Listing &listing : listings)
        if (lists(listing, table))
            ereport(
                ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("table \"%s\" is %s, which merge_history does not support", get_rel_name(table), listing.what),
                errhint("Use an ordinary or partitioned table as the target. This one can be a source."));
}

}  // namespace mh
