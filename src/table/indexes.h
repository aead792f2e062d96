// The indexes that a registered table needs, and those that it must not have.
#pragma once

#include "table/table.h"

namespace mh {

Array<int> primary_key_of(Relation relation);

Indexes find_indexes(Relation relation, const Table &table);

// Fails if one was dropped.
void require_indexes(const Table &table);

// The statements that drop the indexes of an earlier registration that this one has no use for.
Array<const char *> obsolete_index_statements(Relation relation, const Table &table);

// Fails if a unique index of the user's would forbid a second version of a key.
void check_unique_indexes(const Table &table);

// The table must not be open.
void create_missing_indexes(const Table &table);

// Whether `index`, which may be that of a partition, is unique on the key: two writers of one new key collide there.
bool guards_key(const Table &table, Oid index);

}  // namespace mh
