#include "query/steering.h"

namespace mh {
namespace {

const Route *active_route = nullptr;
get_relation_info_hook_type next_hook = nullptr;

void hide_other_indexes(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *relation) {
    if (next_hook)
        next_hook(root, table, is_parent, relation);
    if (!active_route || !OidIsValid(active_route->table) || !belongs_to(table, active_route->table))
        return;
    List *kept = NIL;
    for (int position = 0; position < list_length(relation->indexlist); ++position) {
        auto *index = list_nth_node(IndexOptInfo, relation->indexlist, position);
        if (belongs_to(index->indexoid, active_route->index))
            kept = lappend(kept, index);
    }
    relation->indexlist = kept;
}

void install_hook() {
    static bool installed = false;
    if (installed)
        return;
    next_hook = std::exchange(get_relation_info_hook, hide_other_indexes);
    installed = true;
}

}  // namespace

bool belongs_to(Oid relation, Oid root) {
    return relation == root ||
           (get_rel_relispartition(relation) && list_member_oid(get_partition_ancestors(relation), root));
}

// The variables are set directly: this runs for each small batch, and in parallel mode.
void steer_planner(const Route &route, Block body) {
    struct Switch {
        bool *variable;
        bool value;
    };
    Array<Switch> switches = {{&jit_enabled, false}};
    if (route.kind != Route::planners_choice)
        switches.push({&enable_seqscan, false});
    if (route.kind == Route::by_index)
        switches.append(std::array<Switch, 6>{{{&enable_indexscan, true},
                                               {&enable_incremental_sort, true},
                                               {&enable_sort, false},
                                               {&enable_nestloop, true},
                                               {&enable_bitmapscan, false},
                                               {&enable_memoize, false}}});
    if (route.kind == Route::by_ctid)
        switches.append(std::array<Switch, 4>{{{&enable_tidscan, true},
                                               {&enable_hashjoin, true},
                                               {&enable_nestloop, false},
                                               {&enable_mergejoin, false}}});
    const Route *other_route = &route;
    const auto toggle = [&] {
        for (Switch &setting : switches)
            std::swap(*setting.variable, setting.value);
        std::swap(active_route, other_route);
    };
    install_hook();
    toggle();
    with_cleanup(body, toggle);
}

}  // namespace mh
