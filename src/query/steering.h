// Leads the planner along a Route.
#pragma once

#include "query/statement.h"

namespace mh {

// What `body` plans follows `route`, and is not compiled.
void steer_planner(const Route &route, Block body);

// Whether `relation` is `root` or one of its partitions; both are tables, or both indexes.
bool belongs_to(Oid relation, Oid root);

}  // namespace mh
