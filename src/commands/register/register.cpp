#include "commands/register/register.h"

#include "catalog/run_log.h"
#include "commands/register/ddl_events.h"
#include "commands/register/default_layout.h"
#include "commands/register/register_settings.h"
#include "commands/register/survey.h"
#include "store/companion.h"
#include "store/turn.h"
#include "table/indexes.h"

namespace mh {
namespace {

// DDL fails on a table that is open, so each step opens it anew.
template <typename Body>
auto with_relation(Oid table, const Body &body) {
    Relation relation = table_open(table, NoLock);
    auto result = body(relation);
    table_close(relation, NoLock);
    return result;
}

void check_kind(Oid target) {
    const char kind = get_rel_relkind(target);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("\"%s\" is not a table", get_rel_name(target)),
                errhint("Register an ordinary or a partitioned table."));
    if (get_rel_persistence(target) == RELPERSISTENCE_TEMP)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("cannot register temporary table \"%s\"", get_rel_name(target)),
                errhint("Use an ordinary or an unlogged table."));
    if (target < FirstNormalObjectId || get_rel_namespace(target) == get_rel_namespace(registration_table()))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("cannot register system table \"%s\"", get_rel_name(target)));
}

// Whether what earlier runs left in the table still says what they did.
bool keeps_runs_traceable(const Registration &previous, const Registration &next) {
    return previous.history == next.history && previous.event_time == next.event_time &&
           std::ranges::is_permutation(previous.key, next.key) &&
           previous.stamps[run_stamp] == next.stamps[run_stamp] &&
           previous.stamps[closed_run_stamp] == next.stamps[closed_run_stamp];
}

void carry_over(const std::optional<Registration> &previous, Registration &registration) {
    if (!previous) {
        registration.id = *DatumGetUUIDP(OidFunctionCall0(F_GEN_RANDOM_UUID));
        return;
    }
    registration.id = previous->id;
    registration.found_run = previous->found_run;
    registration.sealed_run = previous->sealed_run;
    if (!keeps_runs_traceable(*previous, registration))
        registration.sealed_run = std::max(registration.sealed_run, end_of_log(*previous).last_run);
    registration.pruned_end = previous->pruned_end;

    const bool same_events = registration.event_time && std::ranges::equal(registration.key, previous->key) &&
                             registration.order_column == previous->order_column &&
                             registration.tiebreak_column == previous->tiebreak_column;
    if (same_events) {
        registration.companion = previous->companion;
    } else if (companion_is_empty(previous->companion)) {
        drop_companion(previous->companion);
    } else {
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the deletes remembered in \"%s\" do not fit the new settings", get_rel_name(previous->companion)),
            errdetail("They depend on event_time, key, order_column and tiebreak_column."),
            errhint("To forget them, empty that table first."));
    }
}

bool warn_of_replica_identity(Relation relation) {
    if (relation->rd_rel->relreplident == REPLICA_IDENTITY_FULL || OidIsValid(RelationGetReplicaIndex(relation)))
        return false;
    PublicationDesc publication;
    RelationBuildPublicationDesc(relation, &publication);
    if (!publication.pubactions.pubupdate)
        return false;
    ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" is published but has no replica identity", RelationGetRelationName(relation)),
            errdetail("PostgreSQL will refuse each run that changes a stored row."),
            errhint("Add a primary key, such as an identity column, or use: ALTER TABLE %s REPLICA IDENTITY FULL;",
                    visible_name(RelationGetRelid(relation))));
    return true;
}

void register_in_turn(const RegisterArguments &arguments) {
    const Oid target = arguments.target;
    // No other writer may add a second current row between the survey and the index.
    LockRelationOid(target, ShareRowExclusiveLock);
    require_owner(target);
    const std::optional<Registration> previous = find_registration(target);

    Registration registration = with_relation(target, [&](Relation relation) {
        refuse_inheritance_parent(relation);
        refuse_foreign_partitions(target, AccessShareLock);
        return resolve_settings(relation, arguments, previous);
    });
    if (registration.history && registration.stamps == Registration().stamps)
        provide_default_layout(registration, previous);
    carry_over(previous, registration);

    Array<const char *> obsolete;
    const Table &table = *with_relation(target, [&](Relation relation) {
        complete_settings(Shape(relation->rd_att), registration);
        const Table *described = make<Table>(relation, registration, ERRCODE_INVALID_PARAMETER_VALUE);
        if (registration.history)
            check_unique_indexes(*described);
        obsolete = obsolete_index_statements(relation, *described);
        return described;
    });
    survey_rows(table, registration);
    for (const char *statement : obsolete)
        Statement(statement).run();
    create_missing_indexes(table);
    if (registration.event_time)
        registration.companion = provide_companion(table);
    save_registration(registration);

    for (const Oid member : members_of(target, AccessShareLock))
        if (get_rel_relkind(member) == RELKIND_RELATION && with_relation(member, warn_of_replica_identity))
            break;
}

}  // namespace

void register_table(const RegisterArguments &arguments) {
    require_owner(arguments.target);
    check_kind(arguments.target);
    with_turn(arguments.target, "merge_history.register()", [&] { register_in_turn(arguments); });
}

void unregister_table(Oid target) {
    require_owner(target);
    with_turn(target, "merge_history.unregister()", [&] {
        LockRelationOid(target, RowExclusiveLock);
        require_owner(target);
        if (registrations_of(target).empty())
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("table \"%s\" is not registered", get_rel_name(target)),
                    errhint("The view merge_history.tables lists what merge_history.register() was called for."));
        forget_table(target);
    });
}

}  // namespace mh
