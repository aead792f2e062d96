#include "store/companion_align.h"

namespace mh {
namespace {

void align_name(Oid target, Oid table, Companion companion) {
    const Oid schema = get_rel_namespace(target);
    const bool moved = get_rel_namespace(table) != schema;
    const char *name = usual_companion_name(target, companion);
    const Oid holder = get_relname_relid(name, schema);
    if (OidIsValid(holder) && holder != table)
        name = moved ? ChooseRelationName(get_rel_name(target), nullptr, companion_labels[companion], schema, false)
                     : get_rel_name(table);
    if (strcmp(name, get_rel_name(table)) != 0)
        alter_companion(table, psprintf("RENAME TO %s", quote_identifier(name)));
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
    if (!command || !IsA(command, AlterTableStmt))
        return nullptr;
    List *commands = castNode(AlterTableStmt, command)->cmds;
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
            alter_companion(table, join(step, ", "));
}

}  // namespace

void alter_companion(Oid companion, const char *how) {
    run_ddl({companion}, [&] { return psprintf("ALTER TABLE %s %s", qualified_name(companion), how); });
}

const char *usual_companion_name(Oid target, Companion companion) {
    return makeObjectName(get_rel_name(target), nullptr, companion_labels[companion]);
}

Oid base_type(const FormData_pg_attribute &column, int32 &modifier) {
    modifier = column.atttypmod;
    return getBaseTypeAndTypmod(column.atttypid, &modifier);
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
        alter_companion(companion, psprintf("%s ROW LEVEL SECURITY, %s ROW LEVEL SECURITY",
                                            wanted.first ? "ENABLE" : "DISABLE", wanted.second ? "FORCE" : "NO FORCE"));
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

void align_companions(const Registration &registration, Node *command) {
    const Oid target = registration.target;
    const auto *renaming =
        command && IsA(command, RenameStmt) && castNode(RenameStmt, command)->renameType == OBJECT_COLUMN
            ? castNode(RenameStmt, command)
            : nullptr;
    for_each_companion(registration, [&](Oid table, Companion companion) {
        align_name(target, table, companion);
        if (renaming && get_attnum(table, renaming->subname) != InvalidAttrNumber)
            alter_companion(table, psprintf("RENAME %s TO %s", quote_identifier(renaming->subname),
                                            quote_identifier(renaming->newname)));
        align_columns(registration, table, companion, command);
        align_row_security(target, table);
        if (get_rel_persistence(target) != get_rel_persistence(table))
            alter_companion(table,
                            get_rel_persistence(target) == RELPERSISTENCE_UNLOGGED ? "SET UNLOGGED" : "SET LOGGED");
        if (const Oid owner = owner_of(target); owner != owner_of(table))
            alter_companion(table, psprintf("OWNER TO %s", quote_identifier(GetUserNameFromId(owner, false))));
    });
    if (renaming)
        rename_skipped(registration, renaming->subname, renaming->newname);
}

void drop_companion_column(const Registration &registration, const char *name) {
    for_each_companion(registration, [&](Oid table, Companion) {
        const ObjectAddress column = {RelationRelationId, table, get_attnum(table, name)};
        if (column.objectSubId > 0 && distribution_of(table))
            as_owner_of(table, [&] { alter_companion(table, psprintf("DROP %s CASCADE", quote_identifier(name))); });
        else if (column.objectSubId > 0)
            performDeletion(&column, DROP_CASCADE, PERFORM_DELETION_INTERNAL);
    });
    CommandCounterIncrement();
    rename_skipped(registration, name, nullptr);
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

}  // namespace mh
