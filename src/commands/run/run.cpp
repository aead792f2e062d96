#include "commands/run/run.h"

#include "base/settings.h"
#include "commands/citus/distributed_run.h"
#include "commands/citus/provision.h"
#include "commands/run/backfill.h"
#include "query/fragments.h"
#include "store/companion_ddl.h"
#include "store/turn.h"
#include "table/indexes.h"

namespace mh {
namespace {

Source &open_source(const RunArguments &arguments, const Table &table) {
    Source *source = nullptr;
    with_reworded_error([&] { source = make<Source>(arguments, table); },
                        [&](ErrorData &error) {
                            if (error.sqlerrcode == ERRCODE_UNDEFINED_COLUMN && arguments.rows && !error.hint)
                                error.hint =
                                    pstrdup("At least one object of rows must have each field that delete_when reads.");
                            if (error.sqlerrcode == ERRCODE_SYNTAX_ERROR && error.internalpos == 1 && !error.hint)
                                error.hint = pstrdup(
                                    "The source is a query or a table's name, in double quotes if it has spaces. Read "
                                    "a file with COPY or file_fdw.");
                        });
    return *source;
}

// The DDL that a run can need, before the table is open.
void prepare_table(const Table &table, const RunArguments &arguments, const Source &source, const ColumnPlan &plan) {
    require_companions(table);
    const Array<int> added = settle_extra_columns(table, source, plan, arguments.extra_columns);
    if (!added.empty()) {
        Registration registration = registered_table(table.oid).registration;
        registration.added_columns.append(added);
        save_registration(registration);
    }
    provide_for_citus(table.oid);
    if (arguments.dry_run)
        return;
    Array<Companion> wanted = usual_companions(table);
    if (arguments.restate)
        wanted.push(replaced_companion);
    else if (arguments.delete_when && table.has_order())
        wanted.push(deletes_companion);
    provide_companions(registered_table(table.oid), wanted);
}

void run_in_turn(RunArguments arguments, Progress &progress, TimestampTz started_at, const ResultSet *results,
                 Totals &totals) {
    const Oid oid = arguments.target;
    LockRelationOid(oid, arguments.dry_run ? AccessShareLock : RowExclusiveLock);
    const Table &table = registered_table(oid);
    arguments.settle(table);
    if (arguments.scope)
        arguments.scope = checked_condition("scope", arguments.scope, table.sql_name(), arguments.params);

    // The source's tables are locked before the snapshot is taken, so one that is being refilled is seen whole.
    Source &source = open_source(arguments, table);
    arguments.check_delete_when();
    ColumnPlan plan(table, source, arguments);
    if (!arguments.share)
        prepare_table(table, arguments, source, plan);
    const auto make_job = [&](Target &target) -> Job & {
        if (&target.table != &table)
            plan = ColumnPlan(target.table, source, arguments);
        require_indexes(target.table);
        return *make<Job>(target.table, arguments, source, plan, results);
    };
    if (table.distribution)
        Target::open(oid, !arguments.dry_run, progress,
                     [&](Target &target) { run_on_shards(make_job(target), target, started_at, results, totals); });
    else if (arguments.snapshot_column)
        backfill(oid, !arguments.dry_run, progress, started_at, make_job, totals);
    else
        Target::open(oid, !arguments.dry_run, progress, [&](Target &target) {
            Job &job = make_job(target);
            perform_run(
                job, target, arguments.run_id, arguments.effective_at, started_at,
                [&](BlockHandler handle) { job.read_source(target, handle); }, totals);
        });
    if (settings::explain)
        progress.explain(table.name, totals.last_run.value_or(0));
}

}  // namespace

Totals run_merge(RunArguments arguments, const ResultSet *results) {
    const TimestampTz started_at = GetCurrentTimestamp();
    require_privileges(arguments.target, ACL_SELECT | ACL_INSERT | ACL_UPDATE);
    bool rolls_back = arguments.dry_run && arguments.extra_columns == ExtraColumns::add;
    // Each of these runs must see what the one before it wrote.
    if (arguments.dry_run && arguments.snapshot_column &&
        !backfills_in_one_pass(table_for_reading(arguments.target), arguments, results)) {
        rolls_back = true;
        arguments.dry_run = false;
    }
    Totals totals;
    with_own_memory([&] {
        Progress::track([&](Progress &progress) {
            const auto run = [&] { run_in_turn(arguments, progress, started_at, results, totals); };
            const auto take_turn = [&] {
                arguments.dry_run
                    ? run()
                    : with_turn(arguments.target, results ? "merge_history.merge()" : "merge_history.load()", run);
            };
            rolls_back ? rolled_back(take_turn) : take_turn();
        });
    });
    return totals;
}

void run_share(const RunArguments &arguments, const ResultSet *results) {
    require_privileges(arguments.target, ACL_SELECT | ACL_INSERT | ACL_UPDATE);
    if (!arguments.dry_run)
        PreventCommandIfReadOnly("merge_history.on_shard()");
    Totals totals;
    with_own_memory(
        [&] { Progress::track([&](Progress &progress) { run_in_turn(arguments, progress, 0, results, totals); }); });
}

Datum summarize(const Totals &totals) {
    StringInfo text = makeStringInfo();
    appendStringInfo(text, "{\"run_id\": %s", totals.last_run ? psprintf(INT64_FORMAT, *totals.last_run) : "null");
    for (size_t action = 0; action < action_names.size(); ++action)
        appendStringInfo(text, ", \"%s\": " INT64_FORMAT, action_names[action], totals.counts.of[action]);
    appendStringInfoChar(text, '}');
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(text->data));
}

}  // namespace mh
