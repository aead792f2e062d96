#include "store/companion_ddl.h"

namespace mh {
namespace {

constexpr std::array<const char *, companion_count> labels = {"deletes", "replaced", "events"};
constexpr const char *trigger_name = "merge_history_truncate";

void alter(Oid companion, const char *how) {
    run_ddl({companion}, [&] { return psprintf("ALTER TABLE %s %s", qualified_name(companion), how); });
}

const char *usual_name(Oid target, Companion companion) {
    return makeObjectName(get_rel_name(target), nullptr, labels[companion]);
}

Oid base_type(const FormData_pg_attribute &column, int32 &modifier) {
    modifier = column.atttypmod;
    return getBaseTypeAndTypmod(column.atttypid, &modifier);
}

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

// Citus gives each role connections of its own, so it must stay the caller wherever that will do.
void as_owner_of(Oid table, Work body) {
    as_role(distribution_of(table) && compat::owns_table(table) ? GetUserId() : owner_of(table), body);
}

// InvalidOid if it has none.
Oid find_trigger(Oid target, bool &is_internal) {
    Oid found = InvalidOid;
    Relation relation = try_table_open(target, AccessShareLock);
    for (int index = 0; relation && relation->trigdesc && index < relation->trigdesc->numtriggers; ++index) {
        const Trigger &trigger = relation->trigdesc->triggers[index];
        if (std::string_view(trigger.tgname).starts_with(trigger_name)) {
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

// With no policy, this hides all its rows from a role that a grant on the whole schema has reached.
void align_row_security(Oid target, Oid companion) {
    const auto switches = [](Oid table) {
        Relation relation = table_open(table, AccessShareLock);
        const std::pair both(relation->rd_rel->relrowsecurity, relation->rd_rel->relforcerowsecurity);
        table_close(relation, NoLock);
        return both;
    };
    if (const auto wanted = switches(target); wanted != switches(companion))
        alter(companion, psprintf("%s ROW LEVEL SECURITY, %s ROW LEVEL SECURITY", wanted.first ? "ENABLE" : "DISABLE",
                                  wanted.second ? "FORCE" : "NO FORCE"));
}

// As the backend makes a TOAST table: by OIDs, and without the default privileges of the schema.
Oid create_companion(const Table &table, Companion companion) {
    const Oid schema = get_rel_namespace(table.oid);
    const Oid created = heap_create_with_catalog(
        ChooseRelationName(table.name, nullptr, labels[companion], schema, false), schema,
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
        alter(created, "REPLICA IDENTITY FULL");
        align_row_security(table.oid, created);
    });
    CreateComments(created, RelationRelationId, 0,
                   "What merge_history keeps for the table of this name. Dump and restore the two together.");
    CommandCounterIncrement();
    warn_if_published(created, "was created");
    return created;
}

void align_name(Oid target, Oid table, Companion companion) {
    const Oid schema = get_rel_namespace(target);
    const bool moved = get_rel_namespace(table) != schema;
    const char *name = usual_name(target, companion);
    const Oid holder = get_relname_relid(name, schema);
    if (OidIsValid(holder) && holder != table)
        name = moved ? ChooseRelationName(get_rel_name(target), nullptr, labels[companion], schema, false)
                     : get_rel_name(table);
    if (strcmp(name, get_rel_name(table)) != 0)
        alter(table, psprintf("RENAME TO %s", quote_identifier(name)));
    if (moved)
        run_ddl({table, target}, [&] {
            return psprintf("ALTER TABLE %s SET SCHEMA %s", qualified_name(table),
                            quote_identifier(get_namespace_name(schema)));
        });
}

// Null drops the name.
void rename_skipped(const Registration &registration, const char *from, const char *to) {
    const std::optional<Oid> events = registration.companions[events_companion];
    if (!is_companion(events))
        return;
    const char *skipped = companion_column::skipped;
    as_owner_of(*events, [&] {
        Statement(psprintf("UPDATE %s SET %s = array_remove(array_replace(%s, $1, $2), NULL) WHERE $1 = ANY (%s)",
                           qualified_name(*events), skipped, skipped, skipped))
            .on(*events)
            .with(TEXTOID, CStringGetTextDatum(from))
            .with(TEXTOID, to ? CStringGetTextDatum(to) : 0, !to)
            .run();
    });
}

// The USING clause that the command has for this column, as SQL on the companion.
const char *conversion_sql(Node *command, Oid target, Oid companion, const char *column) {
    List *commands = command && IsA(command, AlterTableStmt) ? castNode(AlterTableStmt, command)->cmds : NIL;
    for (int position = 0; position < list_length(commands); ++position) {
        const auto *each = list_nth_node(AlterTableCmd, commands, position);
        Node *conversion = each->subtype == AT_AlterColumnType && strcmp(each->name, column) == 0
                               ? castNode(ColumnDef, each->def)->raw_default
                               : nullptr;
        if (!conversion)
            continue;
        if (companion_is_empty(companion))
            return "NULL";
        ParseState *state = make_parsestate(nullptr);
        Relation relation = table_open(companion, AccessShareLock);
        addNSItemToQuery(state,
                         addRangeTableEntryForRelation(state, relation, AccessShareLock,
                                                       makeAlias(get_rel_name(target), NIL), false, true),
                         false, true, true);
        conversion =
            transformExpr(state, static_cast<Node *>(copyObjectImpl(conversion)), EXPR_KIND_ALTER_COL_TRANSFORM);
        table_close(relation, NoLock);
        return deparse_expression(conversion, deparse_context_for(get_rel_name(companion), companion), false, false);
    }
    return nullptr;
}

const char *default_sql(Oid target, int column) {
    Relation relation = table_open(target, AccessShareLock);
    Node *value = build_column_default(relation, column + 1);
    table_close(relation, NoLock);
    return value ? deparse_expression(value, NIL, false, false) : nullptr;
}

void align_columns(const Registration &registration, Oid table, Companion companion, Node *command) {
    const Shape shape = shape_of(registration.target);
    Array<const char *> changes;
    Array<const char *> defaults;
    for (const int column : companion_columns(shape, registration, companion)) {
        int32 modifier = -1;
        const Oid base = base_type(shape[column], modifier);
        const char *name = shape.quoted(column);
        const char *type =
            psprintf("%s%s", format_type_with_typemod(base, modifier), collate_clause(shape[column].attcollation));
        if (get_attnum(table, shape.name(column)) != InvalidAttrNumber) {
            const char *conversion = conversion_sql(command, registration.target, table, shape.name(column));
            if (!conversion && has_column_like(table, shape[column]))
                continue;
            if (!command)
                conversion = psprintf("%s::%s", name, format_type_be(base));
            changes.push(psprintf("ALTER %s TYPE %s%s%s", name, type, conversion ? " USING " : "",
                                  conversion ? conversion : ""));
        } else if (companion != deletes_companion && (command || companion_is_empty(table))) {
            // Kept rows take what the target's old rows took.
            const char *value = default_sql(registration.target, column);
            changes.push(psprintf("ADD %s %s DEFAULT (%s)", name, type, value ? value : "NULL"));
            defaults.push(psprintf("ALTER %s DROP DEFAULT", name));
        }
    }
    for (const Array<const char *> &step : {changes, defaults})
        if (!step.empty())
            alter(table, join(step, ", "));
}

template <typename Visit>
void for_each_companion(const Registration &registration, const Visit &visit) {
    for (const Companion companion : all_companions)
        if (is_companion(registration.companions[companion]))
            visit(*registration.companions[companion], companion);
}

}  // namespace

std::optional<Oid> find_unregistered_companion(const Table &table, Companion companion) {
    const Oid found = get_relname_relid(usual_name(table.oid, companion), get_rel_namespace(table.oid));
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
            alter(companion,
                  psprintf("ADD %s bigint, ADD %s timestamptz", companion_column::run, companion_column::time));
        });
        warn_if_published(companion, "has two new columns");
    });
}

void align_companions(const Registration &registration, Node *command) {
    const Oid target = registration.target;
    const auto *renaming =
        command && IsA(command, RenameStmt) && castNode(RenameStmt, command)->renameType == OBJECT_COLUMN
            ? castNode(RenameStmt, command)
            : nullptr;
    for_each_companion(registration, [&](Oid table, Companion companion) {
        align_name(target, table, companion);
        if (renaming && get_attnum(table, renaming->subname) != InvalidAttrNumber)
            alter(table, psprintf("RENAME %s TO %s", quote_identifier(renaming->subname),
                                  quote_identifier(renaming->newname)));
        align_columns(registration, table, companion, command);
        align_row_security(target, table);
        if (get_rel_persistence(target) != get_rel_persistence(table))
            alter(table, get_rel_persistence(target) == RELPERSISTENCE_UNLOGGED ? "SET UNLOGGED" : "SET LOGGED");
        if (const Oid owner = owner_of(target); owner != owner_of(table))
            alter(table, psprintf("OWNER TO %s", quote_identifier(GetUserNameFromId(owner, false))));
    });
    if (renaming)
        rename_skipped(registration, renaming->subname, renaming->newname);
}

void drop_companion_column(const Registration &registration, const char *name) {
    for_each_companion(registration, [&](Oid table, Companion) {
        const ObjectAddress column = {RelationRelationId, table, get_attnum(table, name)};
        if (column.objectSubId > 0 && distribution_of(table))
            as_owner_of(table, [&] { alter(table, psprintf("DROP %s CASCADE", quote_identifier(name))); });
        else if (column.objectSubId > 0)
            performDeletion(&column, DROP_CASCADE, PERFORM_DELETION_INTERNAL);
    });
    CommandCounterIncrement();
    rename_skipped(registration, name, nullptr);
}

bool companion_is_empty(std::optional<Oid> companion) {
    uint64 rows = 0;
    if (is_companion(companion))
        with_snapshot(GetLatestSnapshot(), [&] {
            as_owner_of(*companion, [&] {
                rows = Statement(psprintf("SELECT FROM %s LIMIT 1", qualified_name(*companion)))
                           .on(*companion)
                           .read([](const Row &) {});
            });
        });
    return rows == 0;
}

void empty_companions(const Registration &registration) {
    for_each_companion(registration, [&](Oid table, Companion) {
        // If it is open, the same TRUNCATE has named it too.
        Relation relation = table_open(table, AccessExclusiveLock);
        const bool is_open = relation->rd_refcnt > 1;
        table_close(relation, NoLock);
        if (!is_open || !companion_is_empty(table))
            as_owner_of(table,
                        [&] { run_ddl({table}, [&] { return psprintf("TRUNCATE %s", qualified_name(table)); }); });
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
