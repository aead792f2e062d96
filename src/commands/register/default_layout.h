// The history columns of a table for which register() names none.
#pragma once

#include "catalog/registration.h"

namespace mh {

// Adds or adopts the five columns, and enters them as the stamps.
void provide_default_layout(Registration &registration, const std::optional<Registration> &previous);

}  // namespace mh
