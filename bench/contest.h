// One case: its contenders take turns on equal tables, and must agree.
#pragma once

#include <vector>

#include "cases.h"
#include "results.h"
#include "server.h"

// Throws if a contender fails, or leaves or returns other rows than the first.
std::vector<Result> run_contest(const Case &c, int repeat, Templates &templates);
