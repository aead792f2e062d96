#include "commands/run/guards.h"

namespace mh {

void check_missing_rows(const Job &job, const Run &run) {
    constexpr int64 few_rows = 10;
    const std::optional<double> limit = job.arguments.max_missing;
    const bool empty_source = run.rows_read == 0;
    if (run.rows_missing == 0 || job.arguments.share)
        return;
    const double fraction = static_cast<double>(run.rows_missing) / static_cast<double>(run.rows_in_scope);
    if (limit ? fraction <= *limit : !empty_source && (fraction < 0.5 || run.rows_missing <= few_rows))
        return;
    ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
            errmsg("run would %s " INT64_FORMAT " of the " INT64_FORMAT " current rows%s of table \"%s\"",
                   job.arguments.missing == Missing::remove ? "delete" : "expire", run.rows_missing, run.rows_in_scope,
                   job.arguments.scope ? " in scope" : "", job.table.name),
            limit ? errdetail("That is more than max_missing, %g.", *limit)
                  : errdetail(empty_source ? "The source is empty." : "The source lacks at least half of them."),
            errhint("Use missing => 'keep' if the source is a partial batch, or max_missing => 1 if this is meant."));
}

// New versions would carry its old values for ever.
void check_absent_columns(const Job &job, const Run &run) {
    const Table &table = job.table;
    const Array<int> absent = without(job.plan.absent, table.fresh_columns);
    if (job.arguments.share || !job.arguments.finds_missing() || job.arguments.absent_columns || absent.empty() ||
        !job.source.knows_its_columns())
        return;
    Array<int> lost;
    int64 previous = 0;
    TimestampTz previous_at = DT_NOBEGIN;
    walk_back(table.registration, [&](const LoggedRun &earlier) {
        if (!earlier.source_columns.empty() && earlier.effective_at > previous_at &&
            earlier.effective_at <= run.logged.effective_at) {
            previous = earlier.id;
            previous_at = earlier.effective_at;
            lost.clear();
            lost.append(columns_where(absent, [&](int column) { return contains(earlier.source_columns, column); }));
        }
        return earlier.latest() > previous_at && !earlier.is_of_first_release();
    });
    if (!lost.empty())
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("source lacks column \"%s\", which the previous snapshot of table \"%s\" had",
                       table.shape.name(lost[0]), table.name),
                errdetail("Run " INT64_FORMAT " had (%s).", previous, table.shape.list(lost)),
                errhint("If it was renamed, rename it in the table or with AS. If it is gone, pass absent_columns => "
                        "'keep' or absent_columns => 'null'."));
}

}  // namespace mh
