// Turns register()'s arguments into settings, and refuses combinations that make no sense.
#pragma once

#include "base/call.h"
#include "catalog/registration.h"

namespace mh {

// The history columns stay empty if the arguments name none.
Registration read_settings(Relation relation, Call &call, const std::optional<Registration> &previous);

// Refuses to take a stored setting back to its default: more often than not, the argument was forgotten.
void check_nothing_is_dropped(Relation relation, Call &call, const Registration &previous, const Registration &next);

// All the checks, for settings that did not come through register().
void check_settings(const Shape &shape, Registration &registration);
// `numbers` has each column's position in another table.
void renumber_settings(Registration &registration, Columns numbers);

// The part that needs the history columns.
void complete_settings(const Shape &shape, Registration &registration);

}  // namespace mh
