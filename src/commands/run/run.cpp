#include "commands/run/run.h"

#include "base/settings.h"
#include "query/fragments.h"

#include "commands/run/events.h"
#include "commands/run/matcher.h"
#include "store/companion.h"
#include "store/turn.h"
#include "table/indexes.h"

namespace mh {
namespace {

int64 choose_run_id(const RunArguments &arguments, const Target &target) {
    const int64 last = std::max(target.log.last_run, target.table.registration.found_run);
    if (arguments.run_id ? *arguments.run_id > last : last < PG_INT64_MAX)
        return arguments.run_id.value_or(last + 1);
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("run_id must be greater than " INT64_FORMAT, last),
            errdetail("Run ids of table \"%s\" start at 1 and are never used again.", target.table.name),
            errhint("Pass a greater one, or leave run_id out to get the next."));
}

TimestampTz choose_effective_time(const RunArguments &arguments, const Target &target) {
    const TimestampTz now = GetCurrentTimestamp();
    const TimestampTz previous = target.log.effective_at;
    if (!arguments.effective_at)
        return std::max(now, previous);

    const TimestampTz given = *arguments.effective_at;
    const auto show = [](TimestampTz time) { return output_value(TimestampTzGetDatum(time), TIMESTAMPTZOID); };
    if (TIMESTAMP_NOT_FINITE(given) || given > now + USECS_PER_DAY)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("effective_at %s is %s", show(given), given > now ? "more than a day ahead" : "not a finite time"),
            errhint("Pass the time when the changes took effect, or leave effective_at out."));
    if (given < previous)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("effective_at %s is before that of the previous run", show(given)),
                errdetail("The previous run of table \"%s\" took effect at %s.", target.table.name, show(previous)),
                errhint("Load in order of time; merge_history.undo() takes later runs back."));
    return given;
}

void check_guard(const RunState &run) {
    constexpr int64 few_rows = 100;
    const std::optional<double> limit = run.arguments.max_missing;
    const bool empty_source = run.target.progress.rows_read() == 0;
    if (run.rows_missing == 0)
        return;
    const double fraction = static_cast<double>(run.rows_missing) / static_cast<double>(run.rows_in_scope);
    if (limit ? fraction <= *limit : !empty_source && (fraction <= 0.5 || run.rows_missing <= few_rows))
        return;
    ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
            errmsg("run would %s " INT64_FORMAT " of the " INT64_FORMAT " current rows%s of table \"%s\"",
                   run.missing == Missing::remove ? "delete" : "expire", run.rows_missing, run.rows_in_scope,
                   run.arguments.scope ? " in scope" : "", run.table.name),
            limit ? errdetail("That is more than max_missing, %g.", *limit)
                  : errdetail(empty_source ? "The source is empty." : "The source lacks more than half of them."),
            errhint("Use missing => 'keep' if the source is a partial batch, or max_missing => 1 if this is meant."));
}

Packing source_packing(const Table &table, const Source &source, const ColumnPlan &plan, bool skip_nulls) {
    const size_t order_width = table.order.columns().size();
    Packing packing;
    packing.rule = {.table = table.oid,
                    .key_width = table.key.columns().size(),

                    .required_order = table.registration.event_time ? order_width : size_t{table.has_order()},
                    .identifying_width = table.key.columns().size() + order_width,
                    .skip_nulls = skip_nulls,
                    .sent = table.registration.event_time ? Sent::values : Sent::values_and_fingerprint};
    packing.rule.marks[Mark::is_delete] = source.delete_when_position();
    for (const int column : plan.key_first)
        packing.columns.push({column, plan.position_in_source[column], Toast::fetch});
    return packing;
}

// Tags each row with its place in the source.
void read_source(const RunState &run, Source &source, Packer &packer, BlockHandler handle) {
    // Workers deliver rows in no order, and meanwhile the scope and the policies would run in parallel mode.
    const bool in_parallel = run.arguments.duplicates != Duplicates::last && !run.arguments.scope &&
                             !run.target.relation->rd_rel->relrowsecurity;
    Progress &progress = run.target.progress;
    progress.enter(Phase::reading);
    const bool shared = source.read(packer, in_parallel, [&](PackedRows rows) {
        for (PackedRow &row : rows) {
            progress.count_read();
            row.tag = progress.rows_read();
        }
        handle(rows);
    });
    progress.read_in_parallel = shared;
}

void merge_into(Target &target, const RunArguments &arguments, Missing missing, Source &source,
                const ColumnPlan &columns, const ResultSet *results, LoggedRun &logged) {
    const Table &table = target.table;
    require_indexes(table);
    logged.id = choose_run_id(arguments, target);
    logged.started_at = target.progress.started_at();
    logged.effective_at = choose_effective_time(arguments, target);

    Array<int> stored_columns;
    stored_columns.append(columns.key_first);
    stored_columns.append(columns.carried);
    stored_columns.append(table.layout.columns({valid_from_stamp, valid_to_stamp, version_stamp}));
    Packer packer(table.shape, source.descriptor(), source_packing(table, source, columns, arguments.skip_nulls));
    const RowCodec stored_codec(table.shape, stored_columns, Toast::keep);
    ChangeSet changes(target, {logged.id, columns.provided, columns.carried, results, arguments.dry_run});
    RunState run = {arguments,        missing,        target,       table,  columns,
                    packer.packing(), packer.codec(), stored_codec, logged, changes};

    if (table.registration.event_time) {
        require_companion(table);
        Events events(run);
        read_source(run, source, packer, [&](PackedRows rows) { events.add(rows); });
        events.splice();
    } else {
        Candidates candidates(target, {packer.packing(), packer.codec(), stored_codec, table.layout.current_sql(),
                                       missing != Missing::keep, arguments.scope, nullptr, nullptr, arguments.params});
        read_source(run, source, packer, [&](PackedRows rows) { candidates.add(rows); });
        candidates.finish();
        run.rows_in_scope = candidates.rows_in_scope;
        logged.counts[Action::unchanged] += candidates.unchanged;
        match(run, candidates);
        check_guard(run);
    }
    changes.write();

    if (table.layout.has(run_stamp) && table.layout.has(closed_run_stamp))
        logged.absent_columns = columns.absent;
    if (!arguments.dry_run)
        log_run(table.registration, logged);
    if (settings::explain)
        target.progress.explain(table.name, logged.id);
}

Source open_source(const RunArguments &arguments) {
    const Source *source = nullptr;
    with_reworded_error([&] { source = make<Source>(arguments); },
                        [](ErrorData &error) {
                            if (error.sqlerrcode == ERRCODE_SYNTAX_ERROR && error.internalpos == 1 && !error.hint)
                                error.hint = pstrdup(
                                    "The source is a query or a table's name, in double quotes if it has spaces. Read "
                                    "a file with COPY or file_fdw.");
                        });
    return *source;
}

void run_in_turn(RunArguments arguments, Progress &progress, const ResultSet *results, LoggedRun &logged) {
    const Oid oid = arguments.target;
    LockRelationOid(oid, arguments.dry_run ? AccessShareLock : RowExclusiveLock);
    const Table &table = registered_table(oid);
    const Missing missing = check_arguments(arguments, table);
    if (arguments.scope)
        arguments.scope = checked_condition("scope", arguments.scope, table.sql_name(), arguments.params);

    // The source's tables are locked before the snapshot is taken, so one that is being refilled is seen whole.
    Source source = open_source(arguments);
    ColumnPlan columns(table, source);
    settle_extra_columns(table, source, columns, arguments.extra_columns);
    Target::open(oid, !arguments.dry_run, progress, [&](Target &target) {
        if (&target.table != &table)
            columns = ColumnPlan(target.table, source);
        merge_into(target, arguments, missing, source, columns, results, logged);
    });
}

}  // namespace

LoggedRun run_merge(const RunArguments &arguments, const ResultSet *results) {
    require_privileges(arguments.target, ACL_SELECT | ACL_INSERT | ACL_UPDATE);
    LoggedRun logged;
    with_own_memory([&] {
        Progress::track([&](Progress &progress) {
            const auto run = [&] { run_in_turn(arguments, progress, results, logged); };
            if (!arguments.dry_run)
                with_turn(arguments.target, results ? "merge_history.merge()" : "merge_history.load()", run);
            else if (arguments.extra_columns == ExtraColumns::add)
                rolled_back(run);
            else
                run();
        });
    });
    logged.absent_columns = {};
    return logged;
}

}  // namespace mh
