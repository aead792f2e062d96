// The description of a registered table: its registration, checked against what the table is now.
#pragma once

#include "catalog/relations.h"
#include "query/statement.h"
#include "rows/content.h"
#include "rows/order.h"
#include "table/distribution.h"
#include "table/layout.h"

namespace mh {

struct Indexes {
    Oid current = InvalidOid;   // finds the current row of a key
    Oid versions = InvalidOid;  // finds all versions of a key
    bool current_is_unique = false;
    bool keys_can_collide = false;  // in a unique or exclusion index on other columns
    Array<int> colliding_columns;   // those columns
};

struct Table {
    Table(Relation relation, const Registration &registered, int misfit_sqlstate);

    // Taken afresh for each statement: renaming a schema takes no lock on its tables.
    const char *sql_name() const { return qualified_name(oid); }
    // One that may name this table, and no other.
    Statement statement(const char *sql) const { return Statement(sql).on(oid, shape); }
    bool keeps_history() const { return kind != Kind::plain; }
    const TimeType &clock() const { return layout.period.clock(); }
    bool has_order() const { return !order.empty(); }
    // Where the order column also dates the versions, NULL in it means the run's time.
    bool requires_order() const { return has_order() && registration.order_column != registration.dated_by; }
    // For an error's detail: (id)=(1).
    const char *show_key(const Row &row) const { return shape.show(key.columns(), row); }
    // Where the version of an event starts.
    Moment event_moment(const Row &row) const {
        return clock().at(order_time, order_time.read(row.values[registration.order_column]));
    }
    // Refuses what only a history table, or only one whose periods come from runs, can do.
    void require_history(const char *feature) const;
    void refuse_event_time(const char *feature) const;
    void require_all_rows(const char *feature) const;
    void lend_default(int column, Node *value);

    Oid oid;
    Oid owner;
    bool partitioned;
    const char *name;
    Shape shape;
    Misfit misfit;
    Registration registration;
    Kind kind;
    Layout layout;
    Flag inferred;
    RowOrder key;
    bool hashes_keys;
    RowOrder order;               // order_column, then tiebreak_column
    Array<int> position_columns;  // the key, then those
    TimeType order_time;          // of an event
    TimeType dated_time;
    ContentRule content;
    Array<int> data_columns;       // all but the history columns
    Array<int> fresh_columns;      // those that a new version does not take over from the old one
    Array<int> surrogate_columns;  // those of them that are not generated: facts may point at them
    Array<int> stored_columns;     // all that are not generated, starting with position_columns
    Indexes indexes;
    std::optional<Distribution> distribution;
    bool has_log = true;      // not on a worker
    Array<int> lent_columns;  // fresh ones whose defaults the table itself lacks, as a shard does
    Array<Node *> lent_defaults;
    PlanCache *plans;
    KeptQuery *last_source;  // for whoever has the table's turn
};

// The caller holds a lock on the table. The result is good until the transaction ends.
const Table *find_table(Oid table);
const Table &registered_table(Oid table);

// While `body` runs, the table is found as described, although it is not registered here.
void with_stand_in(const Table &table, Work body);

// Locks the table for reading first.
const Table &table_for_reading(Oid table);

}  // namespace mh
