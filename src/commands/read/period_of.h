// period(): a version's period as a tstzrange, whatever the layout.
#pragma once

#include "base/backend.h"

namespace mh {

Datum period_of(FunctionCallInfo call);

}  // namespace mh
