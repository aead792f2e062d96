// What the indexes of a registered table can do for it.
#pragma once

#include "table/table.h"

namespace mh {

void for_each_index(Relation relation, FunctionRef<void(Relation)> visit);
// An expression appears as no_column.
Array<int> columns_of(Relation index);
void add_columns_read(Node *expression, Array<int> &columns);

Array<int> primary_key_of(Relation relation);

Indexes find_indexes(Relation relation, const Table &table);

// Fails if one was dropped.
void require_indexes(const Table &table);

// What an index on all versions has: the key, and what orders its versions.
Array<int> version_index_columns(const Table &table);

// What a unique index that enforces one current row has; nothing if the partitioning allows no such index.
Array<int> unique_index_columns(const Table &table);

// Whether `index`, which may be that of a partition, is unique on the key: two writers of one new key collide there.
bool guards_key(const Table &table, Oid index);

}  // namespace mh
