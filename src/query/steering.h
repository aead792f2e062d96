// Leads the planner to the plans that the engine needs.
#pragma once

#include "query/statement.h"

namespace mh {

// What `body` plans follows `route`, and is not compiled.
void steer_planner(const Route &route, Work body);

// While `body` runs, `choose` gets to plan the statement that has this very string as its text.
void with_plan_chooser(const char *query_string, PlanChooser choose, Work body);

// Plans as if starting workers and gathering their rows cost nothing. Values out of line count towards a table's size.
PlannedStmt *plan_for_workers(Query *query, Planner plan);

// Whether `relation` is `root` or one of its partitions; both are tables, or both indexes.
bool belongs_to(Oid relation, Oid root);

}  // namespace mh
