// Refuses the snapshots that look broken: those that lack too many rows, or a column.
#pragma once

#include "commands/run/job.h"

namespace mh {

void check_missing_rows(const Job &job, const Run &run);
void check_absent_columns(const Job &job, const Run &run);

}  // namespace mh
