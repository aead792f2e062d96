#include "store/companion.h"

namespace mh {
namespace {

constexpr const char *comment = "The deletes that merge_history remembers for an event-time table.";
constexpr const char *label = "deletes";

Array<int> columns_of(const Registration &registration) {
    Array<int> columns;
    columns.append(registration.key);
    columns.push(registration.order_column);
    if (registration.tiebreak_column != no_column)
        columns.push(registration.tiebreak_column);
    return columns;
}

bool is_companion(Oid table) {
    const char *found = get_rel_relkind(table) == RELKIND_RELATION ? GetComment(table, RelationRelationId, 0) : nullptr;
    return found && strcmp(found, comment) == 0;
}

bool has_width(const Shape &shape, size_t width) {
    for (int column = 0; column < static_cast<int>(width); ++column)
        if (!shape.exists(column))
            return false;
    return true;
}

bool same_type(const FormData_pg_attribute &left, const FormData_pg_attribute &right) {
    return left.atttypid == right.atttypid && left.atttypmod == right.atttypmod &&
           left.attcollation == right.attcollation;
}

void alter(Oid companion, const char *how) {
    Statement(psprintf("ALTER TABLE %s %s", qualified_name(companion), how)).run();
}

Oid create(const Table &table) {
    const Oid schema = get_rel_namespace(table.oid);
    const char *name = ChooseRelationName(table.name, nullptr, label, schema, false);
    const char *sql_name = quote_qualified_identifier(get_namespace_name(schema), name);
    const char *columns = table.shape.list(companion_columns(table));
    Statement(psprintf("CREATE TABLE %s AS SELECT %s FROM %s WITH NO DATA", sql_name, columns, table.sql_name())).run();
    Statement(psprintf("CREATE INDEX ON %s (%s)", sql_name, columns)).run();
    const Oid companion = get_relname_relid(name, schema);
    // Or else erase() and prune() would fail in a database that publishes all its tables.
    alter(companion, "REPLICA IDENTITY FULL");
    CreateComments(companion, RelationRelationId, 0, comment);
    CommandCounterIncrement();
    return companion;
}

// One that was restored with the table, but without the registration.
Oid find_unregistered(const Table &table) {
    const Oid found = get_relname_relid(makeObjectName(table.name, nullptr, label), get_rel_namespace(table.oid));
    return OidIsValid(found) && is_companion(found) && owner_of(found) == table.owner ? found : InvalidOid;
}

void align_types(const Table &table, Oid companion) {
    const Shape shape = shape_of(companion);
    int position = 0;
    for (const int column : companion_columns(table)) {
        const auto &wanted = table.shape[column];
        const char *name = shape.quoted(position);
        if (same_type(wanted, shape[position++]))
            continue;
        const char *type = format_type_with_typemod(wanted.atttypid, wanted.atttypmod);
        const char *collation =
            wanted.attcollation ? psprintf(" COLLATE %s", generate_collation_name(wanted.attcollation)) : "";
        alter(companion, psprintf("ALTER %s TYPE %s%s USING %s::%s", name, type, collation, name,
                                  format_type_be(wanted.atttypid)));
    }
}

}  // namespace

Array<int> companion_columns(const Table &table) { return columns_of(table.registration); }

Oid provide_companion(const Table &table) {
    Registration registration = table.registration;
    Oid &companion = registration.companion;
    if (!is_companion(companion))
        companion = find_unregistered(table);
    if (!OidIsValid(companion))
        companion = create(table);
    if (!has_width(shape_of(companion), companion_columns(table).size()))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" lacks columns of the deletes that it should remember", get_rel_name(companion)),
                errhint("Drop it, and register table \"%s\" again.", table.name));
    align_companion(registration);
    align_types(table, companion);
    return companion;
}

void align_companion(const Registration &registration) {
    const Oid target = registration.target;
    const Oid companion = registration.companion;
    if (!is_companion(companion))
        return;

    const Oid schema = get_rel_namespace(target);
    const bool moved = get_rel_namespace(companion) != schema;
    const char *name = makeObjectName(get_rel_name(target), nullptr, label);
    const Oid holder = get_relname_relid(name, schema);
    if (OidIsValid(holder) && holder != companion)
        name =
            moved ? ChooseRelationName(get_rel_name(target), nullptr, label, schema, false) : get_rel_name(companion);
    if (strcmp(name, get_rel_name(companion)) != 0)
        alter(companion, psprintf("RENAME TO %s", quote_identifier(name)));
    if (moved)
        alter(companion, psprintf("SET SCHEMA %s", quote_identifier(get_namespace_name(schema))));

    const Shape wanted = shape_of(target);
    const Shape shape = shape_of(companion);
    int position = 0;
    for (const int column : columns_of(registration)) {
        if (wanted.exists(column) && shape.exists(position) && strcmp(wanted.name(column), shape.name(position)) != 0 &&
            get_attnum(companion, wanted.name(column)) == InvalidAttrNumber)
            alter(companion, psprintf("RENAME %s TO %s", shape.quoted(position), wanted.quoted(column)));
        ++position;
    }

    const Oid owner = owner_of(target);
    if (owner != owner_of(companion))
        alter(companion, psprintf("OWNER TO %s", quote_identifier(GetUserNameFromId(owner, false))));
}

void require_companion(const Table &table) {
    const Oid companion = table.registration.companion;
    const Array<int> columns = companion_columns(table);
    bool fits = is_companion(companion) && owner_of(companion) == table.owner;
    if (fits) {
        const Shape shape = shape_of(companion);
        fits = has_width(shape, columns.size());
        for (int position = 0; fits && position < static_cast<int>(columns.size()); ++position)
            fits = same_type(shape[position], table.shape[columns[position]]) &&
                   strcmp(shape.name(position), table.shape.name(columns[position])) == 0;
    }
    if (!fits)
        table.misfit.raise("the table of remembered deletes is gone or no longer fits", "");
}

bool companion_is_empty(Oid companion) {
    return !is_companion(companion) ||
           Statement(psprintf("SELECT FROM %s LIMIT 1", qualified_name(companion))).run() == 0;
}

void drop_companion(Oid companion) {
    if (!is_companion(companion))
        return;
    const ObjectAddress address = {RelationRelationId, companion, 0};
    performDeletion(&address, DROP_CASCADE, PERFORM_DELETION_INTERNAL);
}

void as_companion_owner(const Table &table, Work body) { as_role(table.owner, body); }

}  // namespace mh
