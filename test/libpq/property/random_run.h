// Random runs that are near the table's state, so that every action is common.
#pragma once

#include "run_model.h"

// The keys are those from 0 to below `keys`.
Run random_run(const Table &table, const RunModel &model, int keys, Random &random);

// Every key once, with all the columns that a source can have, and no option.
Run full_snapshot(const Table &table, const RunModel &model, int keys, Random &random);
