// Writers of one table take turns, each until its transaction ends.
#pragma once

#include "base/control.h"

namespace mh {

// Check privileges first: nobody may queue for a table that they cannot write.
void with_turn(Oid table, const char *command, Work body);

}  // namespace mh
