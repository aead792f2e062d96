// Reads a statement's rows in packed form, with the help of parallel workers where that pays.
#pragma once

#include "query/statement.h"
#include "read/packer.h"

namespace mh {

// The rows are the handler's to change, and good until it returns. It may run in parallel mode.
using BlockHandler = FunctionRef<void(PackedRows)>;

// With `in_parallel` the rows come in no order. Returns whether workers packed any.
bool read_packed(Statement &statement, Packer &packer, bool in_parallel, BlockHandler handle);

}  // namespace mh
