// How the rows of a statement become packed rows of a table. Only numbers, so that it can be sent to a parallel worker.
#pragma once

#include "rows/location.h"
#include "rows/packed.h"

namespace mh {

struct PackedColumn {
    int column;
    int position;  // in the statement's rows
    Toast toast;
};

struct PackingRule {
    Oid table = InvalidOid;
    // The columns start with the key, then those that order a key's rows. The first `required_order` of those refuse
    // NULL.
    size_t key_width = 0;
    size_t order_width = 0;
    size_t required_order = 0;
    bool skip_nulls = false;

    // Of a boolean. Where that is true the row is `marked`; and with `mark_deletes`, only its key and order are read.
    int mark_position = no_column;
    bool mark_deletes = false;
    // Of a stored row's ctid and tableoid, which go into its tag and the upper half of its flags.
    int ctid_position = no_column;
    int tableoid_position = no_column;
};

constexpr uint64 marked = 1;

struct Packing {
    PackingRule rule;
    Array<PackedColumn> columns;
};

}  // namespace mh
