// register() and unregister().
#pragma once

#include "base/call.h"

namespace mh {

void register_table(Call call);
void unregister_table(Oid target);

}  // namespace mh
