#include "commands/citus/marker.h"

#include "base/wire.h"
#include "catalog/references.h"
#include "commands/register/settings.h"

namespace mh {
namespace {

// A shard's has the shard's number after this.
constexpr const char *marker_name = "merge_history_marker";

std::optional<Datum> marker_of(Oid table) {
    std::optional<Datum> found;
    Relation relation = table_open(table, AccessShareLock);
    const TupleConstr *constraints = relation->rd_att->constr;
    for (int index = 0; constraints && index < constraints->num_check; ++index) {
        if (!starts_with(constraints->check[index].ccname, marker_name))
            continue;
        auto *test = static_cast<Node *>(stringToNode(constraints->check[index].ccbin));
        const Expr *value = IsA(test, NullTest) ? castNode(NullTest, test)->arg : nullptr;
        if (const auto *constant = value && IsA(value, Const) ? reinterpret_cast<const Const *>(value) : nullptr;
            constant && constant->consttype == TEXTARRAYOID && !constant->constisnull)
            found = constant->constvalue;
    }
    table_close(relation, NoLock);
    return found;
}

struct Marker {
    void pass_id(Wire &wire) { wire(format, registration.id); }
    void pass(Wire &wire) {
        pass_id(wire);
        wire(names, registration.open_end_iso);
        for_each_setting([&](const Setting &, auto &value) { wire(value); }, registration);
    }

    int format = 1;
    Registration registration;
    Array<const char *> names = {};
};

Datum marker_for(const Registration &registration) {
    Marker marker = {.registration = registration};
    const Shape shape = shape_of(registration.target);
    for (int column = 0; column < shape.width(); ++column)
        marker.names.push(shape.name(column));
    Wire wire;
    marker.pass(wire);
    return wire.texts();
}

Marker read_marker(Oid table) {
    const std::optional<Datum> texts = marker_of(table);
    if (!texts)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" is not registered", get_rel_name(table)),
                errhint("Call merge_history.register() on the coordinator."));
    Marker marker;
    Wire wire(*texts);
    marker.pass(wire);
    return marker;
}

Array<int> columns_named(Oid table, Names names) {
    const Shape shape = shape_of(table);
    Array<int> columns;
    for (const char *name : names) {
        const int column = name ? shape.find_exactly(name) : no_column;
        columns.push(column == no_column ? lost_column : column);
    }
    return columns;
}

bool has_marker(Oid table, Datum wanted) {
    const std::optional<Datum> found = marker_of(table);
    return found && datum_image_eq(*found, wanted, false, -1);
}

void write_marker(Oid table, Datum marker) {
    if (has_marker(table, marker))
        return;
    drop_marker(table);
    run_ddl({table}, [&] {
        return psprintf("ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s::pg_catalog.text[] IS NOT NULL) %s NOT VALID",
                        qualified_name(table), marker_name, quote_literal_cstr(output_value(marker, TEXTARRAYOID)),
                        get_rel_relkind(table) == RELKIND_RELATION ? "NO INHERIT" : "");
    });
}

}  // namespace

void write_marker(const Registration &registration) { write_marker(registration.target, marker_for(registration)); }

void write_companion_marker(Oid companion, const Registration &registration) {
    Wire wire;
    Marker{.registration = registration}.pass_id(wire);
    write_marker(companion, wire.texts());
}

void drop_marker(Oid table) {
    if (has_marker(table))
        run_ddl({table},
                [&] { return psprintf("ALTER TABLE %s DROP CONSTRAINT %s", qualified_name(table), marker_name); });
}

bool has_marker(Oid table) { return marker_of(table).has_value(); }

bool has_current_marker(const Registration &registration) {
    return has_marker(registration.target, marker_for(registration));
}

bool is_marked_for(Oid table, const Registration &registration) {
    const std::optional<Datum> texts = marker_of(table);
    if (!texts)
        return false;
    Marker marker;
    Wire wire(*texts);
    marker.pass_id(wire);
    return memcmp(&marker.registration.id, &registration.id, sizeof(pg_uuid_t)) == 0;
}

Array<int> columns_by_marker(Oid table) {
    return has_marker(table) ? columns_named(table, read_marker(table).names) : Array<int>();
}

Registration registration_by_marker(Oid table) {
    Marker marker = read_marker(table);
    Registration &registration = marker.registration;
    registration.target = table;
    renumber_settings(registration, columns_named(table, marker.names));
    // The table's owner can have written anything there.
    registration.open_end = registration.open_end_iso;
    check_settings(shape_of(table), registration);
    return registration;
}

Table &describe(const Registration &registration) {
    Relation relation = table_open(registration.target, AccessShareLock);
    Table *table = in_context(TopTransactionContext, [&] {
        return make<Table>(relation, registration, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE);
    });
    table_close(relation, NoLock);
    return *table;
}

}  // namespace mh
