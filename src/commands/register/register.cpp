#include "commands/register/register.h"

#include "commands/citus/marker.h"
#include "commands/citus/provision.h"
#include "commands/register/ddl_events.h"
#include "commands/register/default_layout.h"
#include "commands/register/indexing.h"
#include "commands/register/settings.h"
#include "commands/register/survey.h"
#include "store/companion_ddl.h"
#include "store/companion_rows.h"
#include "store/turn.h"
#include "table/other_extensions.h"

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
    return previous.kind() == next.kind() && std::ranges::is_permutation(previous.key, next.key) &&
           previous.stamps[run_stamp] == next.stamps[run_stamp] &&
           previous.stamps[closed_run_stamp] == next.stamps[closed_run_stamp];
}

void drop_unfit_companions(const Registration &previous, Registration &next) {
    const bool same_order = next.event_time == previous.event_time && std::ranges::equal(next.key, previous.key) &&
                            next.order_column == previous.order_column &&
                            next.tiebreak_column == previous.tiebreak_column;
    for (const Companion companion : {deletes_companion, events_companion}) {
        std::optional<Oid> &oid = next.companions[companion];
        if (same_order)
            continue;
        if (!companion_is_empty(oid))
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("the %s remembered in \"%s\" do not fit the new settings",
                           companion == deletes_companion ? "deletes" : "events", get_rel_name(*oid)),
                    errdetail("They depend on event_time, key, order_column and tiebreak_column."),
                    errhint("To forget them, empty that table first."));
        drop_companion(std::exchange(oid, std::nullopt));
    }
}

void carry_over(const std::optional<Registration> &previous, Registration &registration) {
    if (!previous) {
        registration.id = *DatumGetUUIDP(OidFunctionCall0(F_GEN_RANDOM_UUID));
        return;
    }
    registration.id = previous->id;
    registration.inbox = previous->inbox;
    registration.added_columns = previous->added_columns;
    registration.found_run = previous->found_run;
    registration.sealed_run = previous->sealed_run;
    registration.pruned_end = previous->pruned_end;
    registration.rewritten_run = previous->rewritten_run;
    registration.untraced_run = previous->untraced_run;
    if (!keeps_runs_traceable(*previous, registration))
        registration.untraced_run = registration.sealed_run =
            std::max(registration.sealed_run, end_of_log(*previous).last_run);
    registration.companions = previous->companions;
    drop_unfit_companions(*previous, registration);
}

// Those that were restored beside the table are taken over. One that stays lost is given up only on request.
void find_companions(const Table &table, Registration &registration, bool replace) {
    for (const Companion companion : all_companions) {
        std::optional<Oid> &oid = registration.companions[companion];
        const bool has_use = companion == replaced_companion ||
                             (companion == deletes_companion ? table.has_order() : table.kind == Kind::events);
        if (is_companion(oid) || !has_use)
            continue;
        const std::optional<Oid> found = find_unregistered_companion(table, companion);
        if (oid && !found && replace)
            registration.untraced_run = registration.sealed_run =
                std::max(registration.sealed_run, end_of_log(registration).last_run);
        if (found || replace)
            oid = found;
    }
    align_companions(registration, nullptr);
}

// Their rows can name later runs than the target's do, if the log was left behind.
void survey_companions(const Table &table) {
    Registration registration = table.registration;
    for (const Companion companion : all_companions)
        registration.found_run = std::max(registration.found_run, last_run_in(table, companion));
    if (table.kind == Kind::history && registration.rewritten_run == 0)
        registration.rewritten_run = last_run_in(table, replaced_companion);
    save_registration(registration);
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

void register_in_turn(Oid target, Call &call) {
    // No other writer may add a second current row between the survey and the index.
    LockRelationOid(target, ShareRowExclusiveLock);
    require_owner(target);
    refuse_table_of_other_extension(target);
    const std::optional<Registration> previous = find_registration(target);
    const bool replace = call.at("replace").boolean(false);

    Registration registration = with_relation(target, [&](Relation relation) {
        refuse_inheritance_parent(relation);
        refuse_foreign_partitions(target, AccessShareLock);
        Registration settings = read_settings(relation, call, previous);
        if (wants_default_layout(settings))
            adopt_default_layout(settings, previous);
        if (previous && !replace)
            check_nothing_is_dropped(relation, call, *previous, settings);
        return settings;
    });
    if (wants_default_layout(registration))
        add_default_layout(registration);
    carry_over(previous, registration);

    const Table &table = *with_relation(target, [&](Relation relation) {
        complete_settings(Shape(relation->rd_att), registration);
        return make<Table>(relation, registration, ERRCODE_INVALID_PARAMETER_VALUE);
    });
    require_key_with_distribution_column(table);
    if (table.keeps_history())
        check_unique_indexes(table);
    survey_rows(table, previous, registration);
    provide_indexes(table);
    find_companions(table, registration, replace);
    save_registration(registration);
    require_companions(registered_table(target));
    provide_companions(registered_table(target), usual_companions(table));
    // It may be distributed later. A partitioned table waits until then: its marker would be asked of each new
    // partition.
    if (has_marker(target) || (has_citus() && !table.partitioned))
        write_marker(registration);
    provide_for_citus(target);
    survey_companions(registered_table(target));

    for (const Oid member : members_of(target, AccessShareLock))
        if (get_rel_relkind(member) == RELKIND_RELATION && with_relation(member, warn_of_replica_identity))
            break;
}

}  // namespace

void register_table(Call call) {
    const Oid target = call.target();
    require_owner(target);
    check_kind(target);
    with_turn(target, "merge_history.register()", [&] { register_in_turn(target, call); });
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
        drop_marker(target);
    });
}

}  // namespace mh
