// as_of() and as_of_run(), which the type of the second argument tells apart.
#pragma once

#include "base/backend.h"

namespace mh {

// The plain comparisons that stand for the call; null if it must stay a call.
Node *simplify_as_of(const SupportRequestSimplify &request);

// Returns its first argument, a run, if the table that is its second still shows that run.
int64 traceable_run(FunctionCallInfo call);

// For a call that stayed.
Datum evaluate_as_of(FunctionCallInfo call);

}  // namespace mh
