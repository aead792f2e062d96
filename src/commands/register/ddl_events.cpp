#include "commands/register/ddl_events.h"

#include "store/companion.h"

namespace mh {
namespace {

Array<Oid> relations_in(const char *event_function, const char *condition) {
    Array<Oid> relations;
    const char *sql =
        psprintf("SELECT objid FROM pg_catalog.%s() WHERE classid OPERATOR(pg_catalog.=) %u::pg_catalog.oid AND %s",
                 event_function, RelationRelationId, condition);
    with_snapshot(GetTransactionSnapshot(), [&] {
        Statement(sql).read([&](const Row &row) { relations.push(DatumGetObjectId(row.values[0])); });
    });
    return relations;
}

}  // namespace

void forget_table(Oid table) {
    for (const Oid companion : remove_registration(table))
        drop_companion(companion);
}

void follow_ddl(const EventTriggerData &event) {
    if (!OidIsValid(registration_table()))
        return;
    if (strcmp(event.event, "sql_drop") == 0) {
        for (const Oid table : relations_in("pg_event_trigger_dropped_objects",
                                            "object_type OPERATOR(pg_catalog.=) 'table' AND NOT is_temporary"))
            forget_table(table);
    } else {
        for (const Oid table : relations_in("pg_event_trigger_ddl_commands", "true"))
            for (const Registration &registration : registrations_of(table))
                align_companion(registration);
    }
}

}  // namespace mh
