// The history columns of a table for which register() names none.
#pragma once

#include "catalog/registration.h"

namespace mh {

bool wants_default_layout(const Registration &registration);

// Enters the five columns, if the table has them all.
void adopt_default_layout(Registration &registration, const std::optional<Registration> &previous);
void add_default_layout(Registration &registration);

}  // namespace mh
