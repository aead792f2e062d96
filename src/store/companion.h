// The tables beside a target that hold what it has no place for. Each has some of the target's columns, under the same
// names and without their domains, and then these of its own.
#pragma once

#include "table/table.h"

namespace mh {

namespace companion_column {
constexpr const char *run = "merge_history_run";    // that added the row
constexpr const char *time = "merge_history_time";  // of a delete, when that run took effect; else when it started
constexpr const char *skipped = "merge_history_skipped";  // only of events: the names of the columns that they left out
}  // namespace companion_column

// The target's columns that a companion has.
Array<int> companion_columns(const Shape &shape, const Registration &registration, Companion companion);
inline Array<int> companion_columns(const Table &table, Companion companion) {
    return companion_columns(table.shape, table.registration, companion);
}

// Whether it is still there. Its owner could have put anything else in its place.
bool is_companion(std::optional<Oid> table);

// Fails if one is gone or no longer fits. Locks them.
void require_companions(const Table &table);
// Whether it has a column of that name and type, but for a domain.
bool has_column_like(Oid companion, const FormData_pg_attribute &column);
bool has_pages(const Table &table, Companion companion);

// Callers need no privilege on a companion, so its fixed statements run as its owner.
void as_companion_owner(const Table &table, Work body);
void as_owner_of(Oid table, Work body);

}  // namespace mh
