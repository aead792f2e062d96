// Random runs that are near the table's state, so that every action is common.
#pragma once

#include "run_model.h"

// The keys are those from 0 to below `keys`.
Run random_run(const Table &table, const RunModel &model, int keys, Random &random);

// A few snapshots with the same options, after the last run.
Run random_archive(const Table &table, const RunModel &model, int keys, Random &random);

// Every key once, with all the columns that a source can have, and no option.
Run full_snapshot(const Table &table, const RunModel &model, int keys, Random &random);

// Those that a source must have, and each of the others by chance.
ColumnSet random_columns(const Table &table, int data_chance, Random &random);
void skip_some_values(Run &run, const Table &table, Random &random);
// By chance, has the run passed as `rows`, where a column that every row skips is absent.
void choose_json(Run &run, const Table &table, int chance, Random &random);
