// The runs of each table: merge_history.run_log.
#pragma once

#include "catalog/registration.h"

namespace mh {

// What a run does with a row. The first five are changes.
enum class Action : uint8 { inserted, updated, overwritten, expired, deleted, unchanged, stale };

constexpr std::array<const char *, 7> action_names = {"inserted", "updated",   "overwritten", "expired",
                                                      "deleted",  "unchanged", "stale"};

struct Counts {
    std::array<int64, action_names.size()> of{};

    int64 &operator[](Action action) { return of[static_cast<size_t>(action)]; }
    int64 operator[](Action action) const { return of[static_cast<size_t>(action)]; }
};

struct LoggedRun {
    int64 id = 0;
    TimestampTz effective_at = 0;
    TimestampTz started_at = 0;
    bool undone = false;
    Counts counts;
    Array<int> absent_columns;
};

struct LogEnd {
    int64 last_run = 0;
    TimestampTz effective_at = DT_NOBEGIN;  // of the last run that is not undone
    TransactionId written_by = InvalidTransactionId;
};

// All of these see what is committed now, whatever the transaction's snapshot.
LogEnd end_of_log(const Registration &registration);
std::optional<LoggedRun> find_run(const Registration &registration, int64 run);
void log_run(const Registration &registration, const LoggedRun &run);
// Marks the runs from `first` on, showing each that was not yet undone to `visit`.
void mark_undone(const Registration &registration, int64 first, FunctionRef<void(const LoggedRun &)> visit);
void remove_runs(const Registration &registration);

}  // namespace mh
