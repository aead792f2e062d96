// Random calls on a random table.
#pragma once

#include "table.h"

struct Step {
    std::string prepare;  // makes the table "source"
    std::string call;
    bool may_fail;  // since its source has bad values
};

// Runs that go forward in time, and repairs.
std::vector<Step> everyday_steps(Random &random, const RandomTable &table, int rows);
// Also archives, restating, batches in JSON, and rows that leave values out.
std::vector<Step> special_steps(Random &random, const RandomTable &table, int rows);
// Runs from one source table that is edited in place between them, as the target is. Not for events.
std::vector<Step> lasting_steps(Random &random, const RandomTable &table, int rows);
