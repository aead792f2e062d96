// Leads the planner to the plans that the engine needs.
#pragma once

#include "base/control.h"

namespace mh {

using Planner = FunctionRef<PlannedStmt *(Query *, bool in_parallel)>;
using PlanChooser = FunctionRef<PlannedStmt *(Query *, Planner)>;

// How a statement reaches its table. Statistics can be stale, so a join of a batch to a table is not left to them.
struct Route {
    enum Kind { planners_choice, by_index, by_ctid, by_ctid_in_order };

    Kind kind = planners_choice;
    Oid table = InvalidOid;  // if set, this table and its partitions may use no index but `index`, while they have it
    Oid index = InvalidOid;
};

struct Steering {
    Route route;
    bool jit = true;
    bool generic = false;  // the plan ignores the values of parameters, whatever plan_cache_mode says
    PlanChooser choose;    // optional
};

// While `body` runs, this holds each time that the statement with this very string as its text is planned.
void with_steering(const char *query_string, const Steering &steering, Work body);

// Plans as if starting workers and gathering their rows cost nothing. Values out of line count towards a table's size.
PlannedStmt *plan_for_workers(Query *query, Planner plan);

BlockNumber toast_pages_of(Oid table);
// Asks for workers for a small table that has many values out of line.
void count_toast_table(Oid table, RelOptInfo *relation);

// Whether `relation` is `root` or one of its partitions; both are tables, or both indexes.
bool belongs_to(Oid relation, Oid root);

}  // namespace mh
