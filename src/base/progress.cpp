#include "base/progress.h"

#include "base/text.h"

namespace mh {
namespace {

constexpr std::array<const char *, 5> phase_names = {"waiting", "reading", "scanning", "matching", "writing"};

const char *counted(const char *verb, int64 count, const char *noun) {
    return psprintf("%s " INT64_FORMAT " %s%s", verb, count, noun, count == 1 ? "" : "s");
}

const char *with_manner(const char *work, bool in_parallel) {
    return in_parallel ? psprintf("%s in parallel", work) : work;
}

void report_activity(const char *activity) {
    const auto query_id = pgstat_get_my_query_id();
    pgstat_report_activity(STATE_RUNNING, activity);
    pgstat_report_query_id(query_id, true);
}

}  // namespace

void Progress::track(FunctionRef<void(Progress &)> body) {
    Progress progress;
    if (MyBEEntry && MyBEEntry->st_state == STATE_RUNNING)
        progress.activity_ = pstrdup(MyBEEntry->st_activity_raw);
    progress.publish();
    with_cleanup([&] { body(progress); },
                 [&] {
                     if (progress.activity_)
                         report_activity(progress.activity_);
                 });
}

void Progress::enter(Phase phase) {
    const TimestampTz now = GetCurrentTimestamp();
    microseconds_[std::to_underlying(phase_)] += now - phase_started_at_;
    phase_started_at_ = now;
    phase_ = phase;
    publish();
}

void Progress::publish() const {
    if (!activity_)
        return;
    constexpr int room_for_comment = 96;
    const int kept = pg_mbcliplen(activity_, static_cast<int>(strlen(activity_)),
                                  pgstat_track_activity_query_size - room_for_comment);
    char *text = psprintf("%.*s /* merge_history: %s, " INT64_FORMAT " read, " INT64_FORMAT " written */", kept,
                          activity_, phase_names[std::to_underlying(phase_)], read_, written_);
    report_activity(text);
    pfree(text);
}

void Progress::explain(const char *table, int64 run) {
    enter(phase_);
    Array<const char *> work = {with_manner(counted("read", read_, "row"), read_in_parallel)};
    if (rows_skipped > 0)
        work.push(counted("skipped", rows_skipped, "unchanged row"));
    if (scanned)
        work.push(with_manner(counted("scanned", rows_scanned, "row"), scanned_in_parallel));
    if (keys_looked_up > 0)
        work.push(counted("looked up", keys_looked_up, "key"));
    if (spilled)
        work.push("spilled to temporary files");
    if (writer)
        work.push(psprintf("%s %s", counted("wrote", written_, "row"), writer));
    if (indexed_in_parallel)
        work.push("indexed them in parallel");
    Array<const char *> times;
    for (size_t phase = 0; phase < phase_names.size(); ++phase)
        times.push(psprintf("%s %.1f ms", phase_names[phase], static_cast<double>(microseconds_[phase]) / 1000));
    ereport(INFO, errmsg("run " INT64_FORMAT " of \"%s\": %s", run, table, join(work, ", ")),
            errdetail("Time: %s.", join(times, ", ")));
}

}  // namespace mh
