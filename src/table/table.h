// The description of a registered table: its registration, checked against what the table is now.
#pragma once

#include "query/statement.h"
#include "rows/content.h"
#include "rows/order.h"
#include "table/layout.h"

namespace mh {

struct Indexes {
    Oid current = InvalidOid;   // finds the current row of a key
    Oid versions = InvalidOid;  // finds all versions of a key
    bool current_is_unique = false;
    bool keys_can_collide = false;  // in a unique or exclusion index on other columns
};

struct Table {
    Table(Relation relation, const Registration &registered, int misfit_sqlstate);

    // Taken afresh for each statement: renaming a schema takes no lock on its tables.
    const char *sql_name() const { return qualified_name(oid); }
    bool has_order() const { return !order.empty(); }
    // For an error's detail: (id)=(1).
    const char *show_key(const Row &row) const { return shape.show(key.columns(), row); }
    // Where the version of an event starts.
    Moment event_moment(const Row &row) const {
        return layout.period().at(order_time, order_time.read(row.values[registration.order_column]));
    }
    // Refuses what only a history table, or only one whose periods come from runs, can do.
    void require_history(const char *feature) const;
    void refuse_event_time(const char *feature) const;

    Oid oid;
    Oid owner;
    bool partitioned;
    const char *name;
    Shape shape;
    Misfit misfit;
    Registration registration;
    Layout layout;
    RowOrder key;
    bool hashes_keys;
    RowOrder order;  // order_column, then tiebreak_column
    TimeType order_time;
    ContentRule content;
    Array<int> data_columns;   // all but the history columns
    Array<int> fresh_columns;  // those that a new version does not take over from the old one
    Indexes indexes;
    PlanCache *plans;
};

// The caller holds a lock on the table. The result is good until the transaction ends.
const Table *find_table(Oid table);
const Table &registered_table(Oid table);

// Locks the table for reading first.
const Table &table_for_reading(Oid table);

Oid owner_of(Oid table);
void require_owner(Oid table);
void require_privileges(Oid table, AclMode privileges);
// A regclass argument can be any number, and a table can be dropped while one waits for it.
void require_existing(Oid table);
void refuse_inheritance_parent(Relation relation);
void refuse_foreign_partitions(Oid table, LOCKMODE lock);

// The table and its partitions at all levels, each locked.
Array<Oid> members_of(Oid table, LOCKMODE lock);

bool row_security_applies(Oid table);

}  // namespace mh
