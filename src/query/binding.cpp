#include "query/binding.h"

#include "query/statement.h"

namespace mh {
namespace {

struct Bound {
    const char *query_string;
    const Binding *binding;
};

Bound active = {};
post_parse_analyze_hook_type next_hook = nullptr;

[[noreturn]] void raise_renamed(Oid relation) {
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not serialize access to table \"%s\" due to a concurrent change", get_rel_name(relation)),
            errdetail("Its name may have meant another table for a moment."), errhint("Retry the transaction."));
}

bool check_relations(Node *node, void *context) {
    if (!node)
        return false;
    const Binding &binding = *active.binding;
    if (IsA(node, RangeTblEntry)) {
        const auto *entry = castNode(RangeTblEntry, node);
        if (entry->rtekind != RTE_RELATION || IsCatalogRelationOid(entry->relid) ||
            std::ranges::contains(binding.relations, entry->relid))
            return false;
        if (binding.relations.empty())
            elog(ERROR, "a generated statement is not bound to its tables");
        raise_renamed(binding.relations[0]);
    }
    if (IsA(node, Query))
        return compat::walk_query(castNode(Query, node), check_relations, context, QTW_EXAMINE_RTES_BEFORE);
    if (IsA(node, SubLink) && binding.has_callers_sql)
        return false;
    return compat::walk_expression(node, check_relations, context);
}

// The parser calls this also when a cached plan is analysed again, and before rules and policies add their own tables.
// From here on the statement knows its tables by OID, and has them locked.
void after_analysis(ParseState *state, Query *query, JumbleState *jumble) {
    if (active.binding && state->p_sourcetext == active.query_string) {
        ++active.binding->analyses;
        if (!active.binding->has_callers_sql || !active.binding->relations.empty())
            check_relations(reinterpret_cast<Node *>(query), nullptr);
    }
    if (next_hook)
        next_hook(state, query, jumble);
}

// Each rename makes a new version of the schema's row, even if the next one takes it back.
TransactionId cached_version_of(Oid schema) {
    HeapTuple row = SearchSysCache1(NAMESPACEOID, ObjectIdGetDatum(schema));
    if (!row)
        elog(ERROR, "cache lookup failed for namespace %u", schema);
    const TransactionId version = HeapTupleHeaderGetRawXmin(row->t_data);
    ReleaseSysCache(row);
    return version;
}

// A commit shows in the catalog a moment before the caches hear of it.
TransactionId committed_version_of(Oid schema) {
    Relation schemas = table_open(NamespaceRelationId, AccessShareLock);
    InvalidateCatalogSnapshot();
    HeapTuple row = get_catalog_object_by_oid(schemas, Anum_pg_namespace_oid, schema);
    table_close(schemas, AccessShareLock);
    return row ? HeapTupleHeaderGetRawXmin(row->t_data) : InvalidTransactionId;
}

}  // namespace

void with_binding(const char *query_string, const Binding &binding, Work body) {
    static bool installed = false;
    if (!std::exchange(installed, true))
        next_hook = std::exchange(post_parse_analyze_hook, after_analysis);
    const Bound outer = std::exchange(active, {query_string, &binding});
    with_cleanup(body, [&] { active = outer; });
}

void require_same_columns(Oid relation, const Shape &shape) {
    Relation opened = relation_open(relation, AccessShareLock);
    for (int column = 0; column < shape.width(); ++column)
        if (shape.exists(column) &&
            namestrcmp(&TupleDescAttr(opened->rd_att, column)->attname, shape.name(column)) != 0)
            ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
                    errmsg("column \"%s\" of table \"%s\" was renamed or dropped during the call", shape.name(column),
                           RelationGetRelationName(opened)),
                    errhint("Change it before or after, not from the source or a trigger."));
    relation_close(opened, NoLock);
}

void run_ddl(std::initializer_list<Oid> tables, FunctionRef<const char *()> write) {
    struct Home {
        Oid table;
        Oid schema;
        TransactionId version;
    };
    Array<Home> homes;
    // Nobody else can then rename the table itself, or move it.
    for (const Oid table : tables)
        LockRelationOid(table, AccessShareLock);
    AcceptInvalidationMessages();
    for (const Oid table : tables)
        homes.push({table, get_rel_namespace(table), cached_version_of(get_rel_namespace(table))});
    Statement(write()).with_texts({}).run();
    for (const Home &home : homes)
        if (committed_version_of(home.schema) != home.version)
            raise_renamed(home.table);
}

}  // namespace mh
