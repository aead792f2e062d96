// Pairs the candidates by key, exactly, and hands each pair to the classifier.
#pragma once

#include "commands/run/run_state.h"
#include "store/candidates.h"

namespace mh {

void match(RunState &run, Candidates &candidates);

}  // namespace mh
