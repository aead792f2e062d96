// What register() must know, and must refuse, of the rows that a table holds already.
#pragma once

#include "table/table.h"

namespace mh {

// Enters the greatest run id and the latest end in `registration`.
void survey_rows(const Table &table, const std::optional<Registration> &previous, Registration &registration);

}  // namespace mh
