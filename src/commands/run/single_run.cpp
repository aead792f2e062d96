#include "commands/run/single_run.h"

#include "commands/run/events.h"
#include "commands/run/guards.h"
#include "commands/run/matcher.h"
#include "commands/run/run_log_entry.h"
#include "store/candidates.h"
#include "versions/forward.h"
#include "versions/restating.h"

namespace mh {
namespace {

Comparison comparison_for(const Job &job, const Run &run) {
    const Layout &layout = job.table.layout;
    const RunArguments &arguments = job.arguments;
    const char *is_placeholder = job.table.inferred.is_set_sql();
    Comparison comparison = {
        job.packer.packing(),      job.source_codec(), job.stored_codec, layout.live_sql(layout.current_sql()),
        arguments.finds_missing(), arguments.scope,    is_placeholder,   is_placeholder,
        arguments.params};
    if (arguments.restate)
        comparison.among = layout.live_sql(layout.period.overlaps_sql(run.period));
    if (arguments.restate || Forward::may_precede_a_correction(job.table, run.period.start))
        comparison.must_compare =
            psprintf("NOT (%s) OR %s", layout.period.covers_sql(run.period), is_placeholder ? is_placeholder : "false");
    return comparison;
}

void restate(Job &job, Run &run, std::span<const Claim> claims, Timeline &timeline) {
    // The guard counts keys.
    const auto in_scope =
        std::ranges::count_if(timeline.versions(), [](const Version *each) { return each->marks.has(Mark::in_scope); });
    run.rows_in_scope -= std::max<int64>(in_scope - 1, 0);
    Restating(job.terms, timeline, run, !job.arguments.effective_until).apply(claims);
}

// Null unless the run compares the whole of its source with all live rows.
TableSource *as_table_source(Job &job, Target &target) {
    const RunArguments &given = job.arguments;
    if (!given.source || given.restate || given.snapshot_column || given.scope || given.delete_when ||
        given.skip_value || job.table.inferred.exists())
        return nullptr;
    // A dry run may have an older snapshot than the last run had.
    const bool takes_every_row =
        !given.dry_run && !given.skip_nulls && given.keys == Keys::all && given.duplicates == Duplicates::error;
    return TableSource::recognize(target, job.source.statement(), job.packer, takes_every_row);
}

void load_rows(Job &job, Target &target, ChangeSet &changes, Run &run, Feed feed) {
    Candidates candidates(target, comparison_for(job, run));
    TableSource *table_source = as_table_source(job, target);
    if (!table_source || !candidates.take_changes(*table_source, run.rows_read))
        feed([&](PackedRows rows) {
            for (auto row = rows.begin(); row != rows.end(); ++row)
                ++run.rows_read;
            candidates.add(rows);
        });
    candidates.finish();
    run.rows_in_scope = candidates.rows_in_scope;
    run.logged.counts[Action::unchanged] = candidates.unchanged;

    match_keys(job, target, changes, {candidates.incoming, candidates.stored, candidates.stored_is_complete}, run,
               [&](PackedRows source, Timeline &timeline) {
                   Array<Claim> claims = job.claims_of(source);
                   job.terms.drop_placeholders(claims);
                   if (job.arguments.restate)
                       restate(job, run, claims, timeline);
                   else if (claims.empty())
                       Forward(job.terms, timeline, run).expire_missing();
                   else
                       Forward(job.terms, timeline, run).apply(claims);
               });
    check_missing_rows(job, run);
    check_absent_columns(job, run);
    if (table_source && run.logged.counts[Action::stale] == 0)
        run.logged.settled = table_source->note();
}

}  // namespace

void perform_run(Job &job, Target &target, std::optional<int64> id, std::optional<TimestampTz> effective_at,
                 TimestampTz started_at, Feed feed, Totals &totals) {
    Run run = begin_run(job, target.log, id, effective_at, started_at);
    job.change(target, [&](ChangeSet &changes) {
        (job.table.kind == Kind::events ? load_events : load_rows)(job, target, changes, run, feed);
    });
    end_run(job, target, run);
    totals.add(run.logged);
}

}  // namespace mh
