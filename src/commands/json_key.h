// Reads a key in the form that merge() returns it.
#pragma once

#include "table/table.h"

namespace mh {

Row key_from_json(const Table &table, Jsonb *key);

}  // namespace mh
