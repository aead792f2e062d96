#include "store/companion_ddl.h"

namespace mh {
namespace {

constexpr const char *trigger_name = "merge_history_truncate";

TupleDesc describe(const Table &table, Companion companion) {
    const Array<int> columns = companion_columns(table, companion);
    TupleDesc descriptor =
        CreateTemplateTupleDesc(static_cast<int>(columns.size()) + (companion == events_companion ? 3 : 2));
    AttrNumber number = 0;
    for (const int column : columns) {
        int32 modifier = -1;
        const Oid type = base_type(table.shape[column], modifier);
        TupleDescInitEntry(descriptor, ++number, table.shape.name(column), type, modifier, 0);
        TupleDescInitEntryCollation(descriptor, number, table.shape[column].attcollation);
    }
    TupleDescInitEntry(descriptor, ++number, companion_column::run, INT8OID, -1, 0);
    TupleDescInitEntry(descriptor, ++number, companion_column::time, TIMESTAMPTZOID, -1, 0);
    if (companion == events_companion)
        TupleDescInitEntry(descriptor, ++number, companion_column::skipped, TEXTARRAYOID, -1, 0);
    return descriptor;
}

Node *parse_command(const char *sql) { return linitial_node(RawStmt, raw_parser(sql, RAW_PARSE_DEFAULT))->stmt; }

void warn_if_published(Oid companion, const char *what_happened) {
    Relation relation = table_open(companion, AccessShareLock);
    PublicationDesc publication;
    RelationBuildPublicationDesc(relation, &publication);
    table_close(relation, NoLock);
    if (publication.pubactions.pubinsert)
        ereport(NOTICE, errmsg("published table \"%s\" %s", get_rel_name(companion), what_happened),
                errhint("Subscribers need the same definition; pg_dump --schema-only --table prints it."));
}

// InvalidOid if it has none.
Oid find_trigger(Oid target, bool &is_internal) {
    Oid found = InvalidOid;
    Relation relation = try_table_open(target, AccessShareLock);
    for (int index = 0; relation && relation->trigdesc && index < relation->trigdesc->numtriggers; ++index) {
        const Trigger &trigger = relation->trigdesc->triggers[index];
        if (starts_with(trigger.tgname, trigger_name)) {
            found = trigger.tgoid;
            is_internal = trigger.tgisinternal;
        }
    }
    if (relation)
        table_close(relation, NoLock);
    return found;
}

void drop_trigger(Oid trigger) {
    const ObjectAddress address = {TriggerRelationId, trigger, 0};
    if (OidIsValid(trigger))
        performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
}

// As the backend makes a TOAST table: by OIDs, and without the default privileges of the schema.
Oid create_companion(const Table &table, Companion companion) {
    const Oid schema = get_rel_namespace(table.oid);
    const Oid created = heap_create_with_catalog(
        ChooseRelationName(table.name, nullptr, companion_labels[companion], schema, false), schema,
        get_rel_tablespace(table.oid), InvalidOid, InvalidOid, InvalidOid, table.owner, HEAP_TABLE_AM_OID,
        describe(table, companion), NIL, RELKIND_RELATION, get_rel_persistence(table.oid), false, false, ONCOMMIT_NOOP,
        0, false, false, false, InvalidOid, nullptr);
    CommandCounterIncrement();
    NewRelationCreateToastTable(created, 0);
    const Columns indexed = companion == replaced_companion ? table.key.columns() : Columns(table.position_columns);
    const Columns fitting = indexed.first(std::min<size_t>(indexed.size(), INDEX_MAX_KEYS));
    compat::define_index(
        created, castNode(IndexStmt, parse_command(psprintf("CREATE INDEX ON t (%s)", table.shape.list(fitting)))));
    CommandCounterIncrement();
    // Or else erase() and prune() would fail in a database that publishes all its tables.
    as_companion_owner(table, [&] {
        alter_companion(created, "REPLICA IDENTITY FULL");
        align_row_security(table.oid, created);
    });
    CreateComments(created, RelationRelationId, 0,
                   "What merge_history keeps for the table of this name. Dump and restore the two together.");
    CommandCounterIncrement();
    warn_if_published(created, "was created");
    return created;
}

}  // namespace

std::optional<Oid> find_unregistered_companion(const Table &table, Companion companion) {
    const Oid found = get_relname_relid(usual_companion_name(table.oid, companion), get_rel_namespace(table.oid));
    if (!is_companion(found) || owner_of(found) != table.owner ||
        !registrations_with_companion(std::array{found}).empty())
        return std::nullopt;
    const Array<int> columns = companion_columns(table, companion);
    const bool is_marked = get_attnum(found, companion_column::run) != InvalidAttrNumber;
    const bool is_of_first_release =
        table.kind == Kind::events && companion == deletes_companion && shape_of(found).width() == std::ssize(columns);
    const bool has_names = std::ranges::all_of(
        columns, [&](int column) { return get_attnum(found, table.shape.name(column)) != InvalidAttrNumber; });
    return (is_marked && (has_names || companion != deletes_companion)) || (is_of_first_release && has_names)
               ? std::optional(found)
               : std::nullopt;
}

Array<Companion> usual_companions(const Table &table) {
    if (table.kind == Kind::events)
        return Array<Companion>(all_companions);
    return table.layout.period.is_range() ? Array<Companion>{replaced_companion} : Array<Companion>();
}

// It depends on the extension, so DROP EXTENSION takes it along.
void provide_truncate_trigger(const Registration &registration) {
    // Citus distributes no table that has a trigger of any other kind.
    const bool internal = has_citus();
    bool is_internal = false;
    const Oid found = find_trigger(registration.target, is_internal);
    if (OidIsValid(found) ? is_internal == internal
                          : std::ranges::none_of(registration.companions, &std::optional<Oid>::has_value))
        return;
    drop_trigger(found);
    auto *command = castNode(
        CreateTrigStmt,
        parse_command(psprintf("CREATE TRIGGER %s AFTER TRUNCATE ON t EXECUTE FUNCTION merge_history.follow_truncate()",
                               trigger_name)));
    const ObjectAddress extension = {ExtensionRelationId, get_extension_oid("merge_history", false), 0};
    // The table is given by its OID, and nothing of any user's runs.
    as_role(BOOTSTRAP_SUPERUSERID, [&] {
        const ObjectAddress trigger =
            CreateTriggerFiringOn(command, nullptr, registration.target, InvalidOid, InvalidOid, InvalidOid, InvalidOid,
                                  InvalidOid, nullptr, internal, false, TRIGGER_FIRES_ALWAYS);
        recordDependencyOn(&trigger, &extension, DEPENDENCY_AUTO_EXTENSION);
    });
    CommandCounterIncrement();
}

void provide_companions(const Table &table, std::span<const Companion> wanted) {
    const auto is_there = [&](Companion companion) { return table.registration.companions[companion].has_value(); };
    if (!std::ranges::all_of(wanted, is_there)) {
        Registration registration = table.registration;
        for (const Companion companion : wanted) {
            std::optional<Oid> &oid = registration.companions[companion];
            if (!oid)
                oid = find_unregistered_companion(table, companion);
            if (!oid)
                oid = create_companion(table, companion);
        }
        save_registration(registration);
        require_companions(registered_table(table.oid));
    }
    provide_truncate_trigger(registered_table(table.oid).registration);
    for_each_companion(registered_table(table.oid).registration, [&](Oid companion, Companion) {
        if (get_attnum(companion, companion_column::run) != InvalidAttrNumber)
            return;
        as_companion_owner(table, [&] {
            alter_companion(companion, psprintf("ADD %s bigint, ADD %s timestamptz", companion_column::run,
                                                companion_column::time));
        });
        warn_if_published(companion, "has two new columns");
    });
}

void drop_table_beside(Oid table) {
    const ObjectAddress address = {RelationRelationId, table, 0};
    // Citus drops the shards only of a table that SQL drops.
    if (distribution_of(table))
        as_owner_of(
            table, [&] { run_ddl({table}, [&] { return psprintf("DROP TABLE %s CASCADE", qualified_name(table)); }); });
    else
        performDeletion(&address, DROP_CASCADE, PERFORM_DELETION_INTERNAL);
}

void drop_companion(std::optional<Oid> companion) {
    if (is_companion(companion))
        drop_table_beside(*companion);
}

void drop_companions(const Registration &registration) {
    for (const std::optional<Oid> companion : registration.companions)
        drop_companion(companion);
    bool is_internal = false;
    drop_trigger(find_trigger(registration.target, is_internal));
}

}  // namespace mh
