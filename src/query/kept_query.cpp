#include "query/kept_query.h"

namespace mh {
namespace {

// The plan cache watches what a query uses, but not what could take its place: a temporary table of the same name, say.
// Each table and view has a type of its name.
uint64 name_changes() {
    static uint64 count = 0;
    if (count == 0) {
        count = 1;
        for (const int cache : {TYPENAMENSP, PROCNAMEARGSNSP, CASTSOURCETARGET, COLLNAMEENCNSP, AUTHMEMROLEMEM})
            CacheRegisterSyscacheCallback(cache, [](Datum, int, uint32) { ++count; }, 0);
    }
    AcceptInvalidationMessages();
    return count;
}

// The parser has evaluated it already, as it does 'today'.
bool has_changeable_literal(Node *node, void *) {
    if (node && IsA(node, Const)) {
        Oid input = InvalidOid;
        Oid parameter = InvalidOid;
        getTypeInputInfo(castNode(Const, node)->consttype, &input, &parameter);
        return !castNode(Const, node)->constisnull && func_volatile(input) != PROVOLATILE_IMMUTABLE;
    }
    return node && IsA(node, Query) ? compat::walk_query(castNode(Query, node), has_changeable_literal, nullptr, 0)
                                    : compat::walk_expression(node, has_changeable_literal, nullptr);
}

// Tables grow without notice to the plan cache. An old plan for one table stays linear in its size; that of a join need
// not.
bool reads_at_most_one(const List *tables) { return list_length(tables) <= 1; }

}  // namespace

KeptQuery::KeptQuery() {
    on_delete_.arg = this;
    on_delete_.func = [](void *kept) { static_cast<KeptQuery *>(kept)->forget(); };
    MemoryContextRegisterResetCallback(owner_, &on_delete_);
}

void KeptQuery::forget() {
    if (plan_)
        SPI_freeplan(std::exchange(plan_, nullptr));
}

bool KeptQuery::still_serves() const {
    const CachedPlanSource &source = source_of(plan_);
    if (name_changes() != name_changes_ || !source.is_valid || Transform_null_equals || GetUserId() != role_ ||
        strcmp(namespace_search_path, search_path_) != 0)
        return false;
    // A parallel plan is made for one run.
    const PlannedStmt *generic = source.gplan ? linitial_node(PlannedStmt, source.gplan->stmt_list) : nullptr;
    return !generic || (!generic->parallelModeNeeded && reads_at_most_one(generic->relationOids));
}

SPIPlanPtr KeptQuery::find(const char *sql, int parameters) {
    if (plan_ && source_of(plan_).num_params == parameters && strcmp(source_of(plan_).query_string, sql) == 0 &&
        still_serves()) {
        for (const Oid table : oids_in(source_of(plan_).relationOids))
            LockRelationOid(table, AccessShareLock);
        if (still_serves())
            return plan_;
    }
    forget();
    role_ = GetUserId();
    name_changes_ = name_changes();
    if (char *before = std::exchange(search_path_, MemoryContextStrdup(owner_, namespace_search_path)))
        pfree(before);
    return nullptr;
}

void KeptQuery::offer(SPIPlanPtr plan) {
    Assert(!plan_);
    if (list_length(SPI_plan_get_plan_sources(plan)) != 1)
        return;
    const CachedPlanSource &source = source_of(plan);
    // What a backslash in a literal means depends on settings.
    if (source.commandTag == CMDTAG_SELECT && list_length(source.query_list) == 1 &&
        reads_at_most_one(source.relationOids) && !source.dependsOnRLS && !Transform_null_equals &&
        !strchr(source.query_string, '\\') &&
        !has_changeable_literal(static_cast<Node *>(linitial(source.query_list)), nullptr) && SPI_keepplan(plan) == 0)
        plan_ = plan;
}

}  // namespace mh
