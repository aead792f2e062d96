// verify(): what is wrong with a table's history.
#pragma once

#include "commands/report.h"

namespace mh {

void verify_history(Oid target, const ResultSet &results);

}  // namespace mh
