// What the system catalogs say of a table, and of the caller's rights to it.
#pragma once

#include "base/memory.h"

namespace mh {

Oid owner_of(Oid table);
void require_owner(Oid table);
void require_privileges(Oid table, AclMode privileges);
// A regclass argument can be any number, and a table can be dropped while one waits for it.
void require_existing(Oid table);
void refuse_inheritance_parent(Relation relation);
void refuse_foreign_partitions(Oid table, LOCKMODE lock);

// The table and its partitions at all levels, each locked.
Array<Oid> members_of(Oid table, LOCKMODE lock);

// The rows of pg_constraint, without the copies that partitions have on either side.
void for_each_foreign_key(FunctionRef<void(HeapTuple)> visit);

bool row_security_applies(Oid table);

}  // namespace mh
