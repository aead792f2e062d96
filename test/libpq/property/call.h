// Turns a run into SQL, choosing at random among the forms that mean the same: a table, a view or
// a query over `params`; typed or text columns, in any order and spelling.
#pragma once

#include "run.h"

struct Call {
    std::string set_up;     // statements that make the source; may be empty
    std::string arguments;  // of `merge` or `load`
};

Call random_call(const Table &table, const Run &run, Random &random);

// An INSERT of the supplied columns into the target, past the extension.
std::string insert_statement(const Table &table, const Run &run, Random &random);
