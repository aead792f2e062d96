#include "query/steering.h"

namespace mh {
namespace {

struct Steered {
    const char *query_string;
    const Steering *steering;
};

Steered active = {};
const Route *active_route = nullptr;
const Query *query_for_workers = nullptr;
get_relation_info_hook_type next_relation_hook = nullptr;
set_rel_pathlist_hook_type next_paths_hook = nullptr;
planner_hook_type next_planner = nullptr;

bool is_routed(Oid table) {
    return active_route && OidIsValid(active_route->table) && belongs_to(table, active_route->table);
}

// The hook is there to edit this list, which only offers paths: the executor finds the indexes to maintain by itself.
void hide_other_indexes(Oid table, RelOptInfo *relation) {
    if (!is_routed(table))
        return;
    List *kept = NIL;
    for (int position = 0; position < list_length(relation->indexlist); ++position) {
        auto *index = list_nth_node(IndexOptInfo, relation->indexlist, position);
        if (belongs_to(index->indexoid, active_route->index))
            kept = lappend(kept, index);
    }
    // REINDEX CONCURRENTLY can put another in its place at any time.
    if (kept || !OidIsValid(active_route->index))
        relation->indexlist = kept;
}

Node *put_table_in(Node *node, void *table) {
    if (!node || !IsA(node, Var) || castNode(Var, node)->varattno != TableOidAttributeNumber)
        return compat::mutate_expression(node, put_table_in, table);
    return reinterpret_cast<Node *>(
        makeConst(OIDOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(*static_cast<Oid *>(table)), false, true));
}

// Within one partition tableoid is a constant, which the planner does not know. With it, a condition that picks each
// partition's own ctids can drive a scan. It means the same, so the paths that are there already stay right.
void add_paths(PlannerInfo *root, RelOptInfo *relation, Index number, RangeTblEntry *entry) {
    if (active_route && active_route->kind == Route::by_ctid && relation->reloptkind == RELOPT_OTHER_MEMBER_REL &&
        entry->relkind == RELKIND_RELATION && !IS_DUMMY_REL(relation) && is_routed(entry->relid)) {
        for (int position = 0; position < list_length(relation->baserestrictinfo); ++position) {
            auto *condition = list_nth_node(RestrictInfo, relation->baserestrictinfo, position);
            if (!IsA(condition->clause, ScalarArrayOpExpr))
                continue;
            Node *clause = put_table_in(reinterpret_cast<Node *>(condition->clause), &entry->relid);
            condition->clause = reinterpret_cast<Expr *>(clause);
            condition->leakproof = !contain_leaked_vars(clause);
        }
        create_tidscan_paths(root, relation);
    }
    if (next_paths_hook)
        next_paths_hook(root, relation, number, entry);
}

void describe_relation(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *relation) {
    if (next_relation_hook)
        next_relation_hook(root, table, is_parent, relation);
    hide_other_indexes(table, relation);
    if (root->parse == query_for_workers)
        count_toast_table(table, relation);
}

// The variables are set directly, as SET is refused in parallel mode. None has an assign hook, and they only weigh
// plans against each other, so a function that the planner evaluates meanwhile gives the same results.
void with_switches(const Steering &steering, Work body) {
    const Route &route = steering.route;
    struct Switch {
        bool *variable;
        bool value;
    };
    Array<Switch> switches = {{&jit_enabled, jit_enabled && steering.jit}};
    if (route.kind != Route::planners_choice)
        switches.push({&enable_seqscan, false});
    if (route.kind == Route::by_index)
        switches.append(std::array<Switch, 6>{{{&enable_indexscan, true},
                                               {&enable_incremental_sort, true},
                                               {&enable_sort, false},
                                               {&enable_nestloop, true},
                                               {&enable_bitmapscan, false},
                                               {&enable_memoize, false}}});
    const bool in_order = route.kind == Route::by_ctid_in_order;
    if (route.kind == Route::by_ctid || in_order)
        switches.append(std::array<Switch, 4>{{{&enable_tidscan, true},
                                               {&enable_hashjoin, !in_order},
                                               {&enable_nestloop, in_order},
                                               {&enable_mergejoin, false}}});
    const Route *other_route = &route;
    const auto toggle = [&] {
        for (Switch &setting : switches)
            std::swap(*setting.variable, setting.value);
        std::swap(active_route, other_route);
    };
    toggle();
    with_cleanup(body, toggle);
}

PlannedStmt *plan_query(Query *query, const char *query_string, int options, ParamListInfo parameters) {
    const auto plan = [&](Query *planned, bool in_parallel = true) {
        const int allowed = in_parallel ? options : options & ~CURSOR_OPT_PARALLEL_OK;
        return (next_planner ? next_planner : standard_planner)(planned, query_string, allowed, parameters);
    };
    if (!active.steering || active.query_string != query_string)
        return plan(query);
    const Steering &steering = *active.steering;
    if (steering.generic)
        parameters = nullptr;
    PlannedStmt *planned = nullptr;
    // Another extension's planner may plan parts of the statement under the same text.
    active.steering = nullptr;
    with_switches(steering, [&] { planned = steering.choose ? steering.choose(query, plan) : plan(query); });
    active.steering = &steering;
    return planned;
}

void install_hooks() {
    static bool installed = false;
    if (installed)
        return;
    next_relation_hook = std::exchange(get_relation_info_hook, describe_relation);
    next_paths_hook = std::exchange(set_rel_pathlist_hook, add_paths);
    next_planner = std::exchange(planner_hook, plan_query);
    installed = true;
}

}  // namespace

bool belongs_to(Oid relation, Oid root) {
    return relation == root ||
           (get_rel_relispartition(relation) && list_member_oid(get_partition_ancestors(relation), root));
}

void with_steering(const char *query_string, const Steering &steering, Work body) {
    install_hooks();
    const Steered outer = std::exchange(active, {query_string, &steering});
    with_cleanup(body, [&] { active = outer; });
}

BlockNumber toast_pages_of(Oid table) {
    Relation opened = table_open(table, NoLock);
    const Oid oid = opened->rd_rel->reltoastrelid;
    table_close(opened, NoLock);
    if (!OidIsValid(oid))
        return 0;
    Relation toast = table_open(oid, AccessShareLock);
    const BlockNumber pages = RelationGetNumberOfBlocks(toast);
    table_close(toast, AccessShareLock);
    return pages;
}

void count_toast_table(Oid table, RelOptInfo *relation) {
    const auto least_pages = static_cast<BlockNumber>(min_parallel_table_scan_size);
    if (relation->rel_parallel_workers < 0 && relation->pages < least_pages && toast_pages_of(table) >= least_pages)
        relation->rel_parallel_workers = max_parallel_workers_per_gather;
}

PlannedStmt *plan_for_workers(Query *query, Planner plan) {
    double other_setup_cost = 0;
    double other_tuple_cost = 0;
    const Query *other_query = query;
    const auto toggle = [&] {
        std::swap(parallel_setup_cost, other_setup_cost);
        std::swap(parallel_tuple_cost, other_tuple_cost);
        std::swap(query_for_workers, other_query);
    };
    PlannedStmt *planned = nullptr;
    toggle();
    with_cleanup([&] { planned = plan(query, true); }, toggle);
    return planned;
}

}  // namespace mh
