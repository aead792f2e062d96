#include "commands/run/run_log_entry.h"

namespace mh {
namespace {

const char *show(TimestampTz time) { return output_value(TimestampTzGetDatum(time), TIMESTAMPTZOID); }

int64 choose_id(const Table &table, const LogEnd &log, std::optional<int64> given) {
    const int64 last = std::max(log.last_run, table.registration.found_run);
    if (given ? *given > last : last < PG_INT64_MAX)
        return given.value_or(last + 1);
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("run_id must be greater than " INT64_FORMAT, last),
            errdetail("Run ids of table \"%s\" start at 1 and are never used again.", table.name),
            errhint("Pass a greater one, or leave run_id out to get the next."));
}

void check_time(const Table &table, const char *argument, TimestampTz given, const char *hint) {
    const TimestampTz now = GetCurrentTimestamp();
    if (TIMESTAMP_NOT_FINITE(given) || given > now + USECS_PER_DAY)
        refuse_if(
            true,
            psprintf("%s %s is %s", argument, show(given), given > now ? "more than a day ahead" : "not a finite time"),
            hint);
    table.clock().refuse_other_day(given, argument);
}

TimestampTz choose_start(const Job &job, const LogEnd &log, std::optional<TimestampTz> given) {
    if (!given)
        return std::max(GetCurrentTimestamp(), log.effective_at);
    check_time(job.table, "effective_at", *given,
               "Pass the time when the changes took effect, or leave effective_at out.");
    if (*given < log.effective_at && !job.arguments.restate)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("effective_at %s is before that of the previous run", show(*given)),
            errdetail("The previous run of table \"%s\" took effect at %s.", job.table.name, show(log.effective_at)),
            errhint(job.table.layout.period.has_start() && job.table.layout.period.has_end()
                        ? "To load a late file or a correction, pass restate => true."
                        : "Load in order of time; merge_history.undo() takes later runs back."));
    return *given;
}

// A snapshot holds until the next one.
TimestampTz time_of_next_snapshot(const Table &table, TimestampTz start) {
    TimestampTz next = never;
    int64 partial_run = 0;
    walk_back(table.registration, [&](const LoggedRun &run) {
        if (run.effective_at > start && (run.effective_at < next || (run.effective_at == next && run.whole_snapshot))) {
            next = run.effective_at;
            partial_run = run.whole_snapshot ? 0 : run.id;
        }
        return run.latest() > start;
    });
    if (partial_run != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("restate needs effective_until here"),
                errdetail("The next run of table \"%s\", number " INT64_FORMAT
                          " at %s, is not known to have been a whole snapshot.",
                          table.name, partial_run, show(next)),
                errhint("Say until when the source was true; 'infinity' will do. If it has every key, add missing => "
                        "'expire'."));
    return next;
}

TimestampTz choose_end(const Job &job, TimestampTz start) {
    const Table &table = job.table;
    const TimeType &clock = table.clock();
    if (clock.at(start) < table.registration.pruned_end)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("effective_at %s falls in the pruned history of table \"%s\"", show(start), table.name),
                errdetail("History up to %s was pruned.", clock.show(table.registration.pruned_end)),
                errhint("Restate from that time on."));
    const std::optional<TimestampTz> given = job.arguments.effective_until;
    if (!given)
        return time_of_next_snapshot(table, start);
    if (*given != never)
        check_time(table, "effective_until", *given, "Pass 'infinity' if the source is still true.");
    if (clock.at(*given) <= clock.at(start))
        refuse_if(true,
                  psprintf("effective_until %s is not after effective_at %s", clock.show(clock.at(*given)),
                           clock.show(clock.at(start))),
                  "The period includes its start, but not its end.");
    return *given;
}

}  // namespace

Run begin_run(const Job &job, LogEnd &log, std::optional<int64> id, std::optional<TimestampTz> effective_at,
              TimestampTz started_at) {
    const Table &table = job.table;
    const RunArguments &arguments = job.arguments;
    if (Share *share = arguments.share) {
        refuse_if(share->begun == share->runs.size(), "a shard was given too few runs",
                  "Install the same release on all nodes.");
        return share->runs[share->begun++];
    }
    Run run;
    LoggedRun &logged = run.logged;
    logged.id = log.last_run = choose_id(table, log, id);
    logged.started_at = started_at;
    logged.effective_at = choose_start(job, log, effective_at);
    if (arguments.restate)
        logged.effective_until = choose_end(job, logged.effective_at);
    logged.latest_at = log.effective_at = std::max(log.effective_at, logged.effective_at);
    logged.label = arguments.label;
    logged.whole_snapshot = arguments.finds_missing() && !arguments.scope && arguments.keys == Keys::all;

    const TimeType &clock = table.clock();
    const auto moment = [&](TimestampTz time) { return clock.is_time() ? clock.at(time) : time; };
    run.period = {moment(logged.effective_at), moment(logged.effective_until.value_or(never))};
    run.first_start = std::min(run.period.start, moment(table.registration.first_valid_from.value_or(never)));
    return run;
}

void end_run(const Job &job, Target &target, Run &run) {
    if (Share *share = job.arguments.share)
        share->runs[share->done++] = run;
    if (job.arguments.dry_run || job.arguments.share)
        return;
    LoggedRun logged = run.logged;
    if (job.table.layout.traces_runs())
        logged.absent_columns = job.plan.absent;
    if (job.arguments.finds_missing() && job.source.knows_its_columns())
        logged.source_columns = job.plan.in_source;
    log_run(target.table.registration, logged);
    if (!logged.rewrote || job.table.kind != Kind::history)
        return;
    // Saving makes every connection describe the table again, so it is kept for what the log cannot tell them.
    const bool ends_ahead = run.period.end != never && logged.effective_until > logged.latest();
    Registration registration = target.table.registration;
    if (registration.rewritten_run > 0 && (!ends_ahead || run.period.end <= registration.found_end))
        return;
    if (registration.rewritten_run == 0)
        registration.rewritten_run = logged.id;
    if (ends_ahead)
        registration.found_end = std::max(registration.found_end, run.period.end);
    save_registration(registration);
}

}  // namespace mh
