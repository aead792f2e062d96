// Turns register()'s arguments into settings, and refuses combinations that make no sense.
#pragma once

#include "commands/register/register.h"

namespace mh {

// The stamps stay empty if the arguments name none.
Registration resolve_settings(Relation relation, const RegisterArguments &arguments,
                              const std::optional<Registration> &previous);

// The part that needs the stamps.
void complete_settings(const Shape &shape, Registration &registration);

}  // namespace mh
