// A table is its OID, but SQL has only names, and a schema can be renamed whatever locks its tables have. These make
// sure that the names in our own SQL mean what they meant when it was written.
#pragma once

#include "base/control.h"
#include "rows/row.h"

namespace mh {

struct Binding {
    Array<Oid> relations;
    bool has_callers_sql = false;  // whose subqueries may read any table; so may all of it if nothing is bound
    mutable int analyses = 0;
};

// While `body` runs, each analysis of the statement with this very string as its text fails, unless it finds only
// the bound relations and system catalogs.
void with_binding(const char *query_string, const Binding &binding, Work body);

// Our lock keeps others from renaming or dropping a column, but not a function that the call itself runs.
void require_same_columns(Oid relation, const Shape &shape);

// Runs the command that `write` gives, which names these tables or their schemas. It must take the names itself.
void run_ddl(std::initializer_list<Oid> tables, FunctionRef<const char *()> write);

}  // namespace mh
