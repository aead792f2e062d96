#include "commands/register/ddl_events.h"

#include "commands/citus/marker.h"
#include "commands/citus/provision.h"
#include "store/companion_ddl.h"

namespace mh {
namespace {

struct Touched {
    Oid table;
    Array<const char *> names;  // if it is gone: of its schema, itself and perhaps a column
};

Array<Touched> touched_by(const char *event_function, const char *names, const char *condition) {
    Array<Touched> touched;
    MemoryContext caller = CurrentMemoryContext;
    const char *sql = psprintf(
        "SELECT DISTINCT objid, %s::pg_catalog.text[] FROM pg_catalog.%s() WHERE classid OPERATOR(pg_catalog.=) "
        "%u::pg_catalog.oid AND %s",
        names, event_function, RelationRelationId, condition);
    with_snapshot(GetTransactionSnapshot(), [&] {
        Statement(sql).with_texts({}).returning(OIDOID).returning(TEXTARRAYOID).read([&](const Row &row) {
            in_context(caller, [&] { touched.push({DatumGetObjectId(row.values[0]), strings_in(row.values[1])}); });
        });
    });
    return touched;
}

// Such a command names only the parent, but reaches its partitions too.
bool changes_columns(Node *command) {
    if (IsA(command, RenameStmt))
        return castNode(RenameStmt, command)->renameType == OBJECT_COLUMN;
    List *parts = IsA(command, AlterTableStmt) ? castNode(AlterTableStmt, command)->cmds : NIL;
    for (int position = 0; position < list_length(parts); ++position)
        if (const AlterTableType type = list_nth_node(AlterTableCmd, parts, position)->subtype;
            type == AT_AddColumn || type == AT_AlterColumnType || type == AT_DropExpression)
            return true;
    return false;
}

void follow_drop() {
    for (const auto &[table, names] :
         touched_by("pg_event_trigger_dropped_objects", "address_names",
                    "object_type OPERATOR(pg_catalog.=) ANY ('{table,table column}') AND NOT is_temporary")) {
        if (names.size() > 2)
            for (const Registration &registration : registrations_of(table))
                drop_companion_column(registration, names[2]);
        else if (!pass_to_successor(table, names[0], names[1]))
            forget_table(table);
    }
}

void follow_alter(Node *command) {
    Array<Oid> tables;
    for (const Touched &touched : touched_by("pg_event_trigger_ddl_commands", "'{}'", "true"))
        tables.append(changes_columns(command) ? members_of(touched.table, NoLock) : Array<Oid>{touched.table});
    // Converting a column's values twice would spoil them.
    std::ranges::sort(tables);
    for (const Oid table : std::span(tables.begin(), std::unique(tables.begin(), tables.end())))
        for (const Registration &registration : registrations_of(table)) {
            align_companions(registration, command);
            if (changes_columns(command) && has_marker(table))
                write_marker(registration);
        }
}

}  // namespace

void forget_table(Oid table) {
    for (const Registration &registration : remove_registration(table)) {
        drop_companions(registration);
        drop_inbox(registration);
    }
}

void follow_ddl(const EventTriggerData &event) {
    if (OidIsValid(registration_table()))
        strcmp(event.event, "sql_drop") == 0 ? follow_drop() : follow_alter(event.parsetree);
}

void follow_truncate(const TriggerData &trigger) {
    for (const Registration &registration : registrations_of(RelationGetRelid(trigger.tg_relation)))
        empty_companions(registration);
}

}  // namespace mh
