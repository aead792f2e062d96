#include "table/table.h"

#include "table/indexes.h"

namespace mh {
namespace {

void check_column(const Shape &shape, int column, const char *argument, bool ordered, const Misfit &misfit) {
    if (column == no_column)
        return;
    if (!shape.exists(column))
        misfit.raise(psprintf("a column registered as %s was dropped", argument), "");
    if (shape[column].attgenerated)
        misfit.raise(psprintf("generated column \"%s\" cannot be used as %s", shape.name(column), argument),
                     "Name the columns that it is computed from.");
    if (ordered && !OidIsValid(less_than_operator(shape[column].atttypid)))
        misfit.raise(psprintf("column \"%s\" cannot be used as %s: type %s has no default btree operator class",
                              shape.name(column), argument, format_type_be(shape[column].atttypid)),
                     "Use a column of a type that can be sorted.");
}

Registration checked(const Shape &shape, Registration registration, const Misfit &misfit) {
    for (const int column : registration.key) {
        check_column(shape, column, "key", true, misfit);
        if (registration.history && shape[column].attidentity == ATTRIBUTE_IDENTITY_ALWAYS)
            misfit.raise(psprintf("key column \"%s\" is GENERATED ALWAYS, so no key could have a second version",
                                  shape.name(column)),
                         "Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY: the source supplies the key.");
    }
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        check_column(shape, registration.stamps[stamp], stamp_arguments[stamp], false, misfit);
    check_column(shape, registration.order_column, "order_column", true, misfit);
    check_column(shape, registration.tiebreak_column, "tiebreak_column", true, misfit);
    check_column(shape, registration.dated_by, "dated_by", false, misfit);
    check_column(shape, registration.inferred_column, "inferred_column", false, misfit);
    for (Array<int> *columns : {&registration.overwrite, &registration.overwrite_all, &registration.regenerate,
                                &registration.untracked, &registration.added_columns})
        *columns = columns_where(*columns, [&](int column) { return shape.exists(column); });
    for (const int column : registration.regenerate)
        if (!shape[column].atthasdef && !shape[column].attidentity && !get_typdefault(shape[column].atttypid))
            misfit.raise(psprintf("regenerate column \"%s\" has no default", shape.name(column)),
                         "Give it one with ALTER TABLE ... ALTER COLUMN ... SET DEFAULT.");
    return registration;
}

void check_event_columns(const Table &table) {
    const Registration &registration = table.registration;
    if (!table.order_time.is_time())
        table.misfit.raise(psprintf("order_column \"%s\" of an event-time table must be timestamptz, timestamp or date",
                                    table.shape.name(registration.order_column)),
                           "Keep the time of each event in such a column; to_timestamp() converts epoch seconds.");
    if (registration.tiebreak_column == no_column)
        return;
    // Events are found by a row comparison, which has one operator name for both columns.
    const Oid type = table.shape[registration.tiebreak_column].atttypid;
    if (less_than_operator(type) >= FirstNormalObjectId)
        table.misfit.raise(psprintf("tiebreak_column \"%s\" of an event-time table cannot be of type %s",
                                    table.shape.name(registration.tiebreak_column), format_type_be(type)),
                           "Use a built-in type, such as bigint, pg_lsn or text.");
}

bool calls_nextval(Node *node, void *context) {
    if (!node)
        return false;
    if (IsA(node, FuncExpr) && castNode(FuncExpr, node)->funcid == F_NEXTVAL)
        return true;
    return compat::walk_expression(node, calls_nextval, context);
}

bool takes_fresh_value(Relation relation, const Table &table, int column) {
    const auto &attribute = table.shape[column];
    if (attribute.attidentity || attribute.attgenerated || contains(table.registration.regenerate, column))
        return true;
    if (!attribute.atthasdef)
        return false;
    const Array<int> primary_key = primary_key_of(relation);
    return (primary_key.size() == 1 && primary_key[0] == column) ||
           calls_nextval(build_column_default(relation, column + 1), nullptr);
}

}  // namespace

Table::Table(Relation relation, const Registration &registered, int misfit_sqlstate)
    : oid(RelationGetRelid(relation)),
      owner(relation->rd_rel->relowner),
      partitioned(relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE),
      name(pstrdup(RelationGetRelationName(relation))),
      shape(relation->rd_att),
      misfit{misfit_sqlstate, name},
      registration(checked(shape, registered, misfit)),
      kind(registration.kind()),
      layout(shape, registration, misfit),
      inferred(shape, registration.inferred_column, Flag::words, "inferred_column", misfit),
      key(shape, registration.key),
      hashes_keys(RowHash(shape, registration.key).possible()),
      order(shape, concatenated({std::array{registration.order_column, registration.tiebreak_column}})),
      position_columns(concatenated({key.columns(), order.columns()})),
      content(shape),
      plans(make<PlanCache>()),
      last_source(make<KeptQuery>()) {
    if (kind == Kind::events) {
        order_time = TimeType(shape[registration.order_column], find_time_zone(registration.time_zone));
        check_event_columns(*this);
    }
    if (registration.dated_by != no_column) {
        dated_time = TimeType(shape[registration.dated_by], find_time_zone(registration.time_zone));
        if (!dated_time.is_time())
            misfit.raise_type("dated_by", shape[registration.dated_by], "timestamptz, timestamp or date");
    }
    for (int column = 0; column < shape.width(); ++column) {
        if (!shape.exists(column) || contains(layout.all_columns(), column))
            continue;
        data_columns.push(column);
        if (!contains(key.columns(), column) && takes_fresh_value(relation, *this, column))
            fresh_columns.push(column);
    }
    const auto is_stored = [&](int column) { return !shape[column].attgenerated; };
    surrogate_columns = columns_where(fresh_columns, is_stored);
    stored_columns = concatenated({position_columns, columns_where(data_columns, is_stored), layout.all_columns()});
    indexes = find_indexes(relation, *this);
    distribution = distribution_of(oid);
}

void Table::lend_default(int column, Node *value) {
    lent_columns.push(column);
    lent_defaults.push(value);
    fresh_columns = concatenated({fresh_columns, lent_columns});
    surrogate_columns = concatenated({surrogate_columns, lent_columns});
}

void Table::require_history(const char *feature) const {
    if (kind == Kind::plain)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("%s needs a history table, and \"%s\" is a plain one", feature, name),
                errhint("To keep its history from now on, register it with history => true and replace => true."));
}

void Table::require_all_rows(const char *feature) const {
    if (row_security_applies(oid))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("%s must see all rows of table \"%s\", but row security applies", feature, name),
                errhint("Call it as a role with BYPASSRLS, or use ALTER TABLE ... NO FORCE ROW LEVEL SECURITY."));
}

void Table::refuse_event_time(const char *feature) const {
    if (kind == Kind::events)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("%s cannot be used with event-time table \"%s\"", feature, name),
                errdetail("A late event changes the versions of earlier runs."),
                errhint("Ask by time, with merge_history.as_of(), or by run, with merge_history.known_at_run()."));
}

}  // namespace mh
