// What was done to each table: merge_history.run_log and merge_history.repair_log.
#pragma once

#include "catalog/registration.h"
#include "rows/packed.h"

namespace mh {

// What a run does with a row. The first five are changes.
enum class Action : uint8 { inserted, updated, overwritten, expired, deleted, unchanged, stale };

constexpr std::array<const char *, 7> action_names = {"inserted", "updated",   "overwritten", "expired",
                                                      "deleted",  "unchanged", "stale"};

struct Counts {
    std::array<int64, action_names.size()> of{};

    int64 &operator[](Action action) { return of[std::to_underlying(action)]; }
    int64 operator[](Action action) const { return of[std::to_underlying(action)]; }
};

struct LoggedRun {
    // Release 0.1.0 logged less, and kept nothing of what late events changed.
    bool is_of_first_release() const { return !latest_at; }
    TimestampTz latest() const { return latest_at.value_or(effective_at); }

    int64 id = 0;
    TimestampTz effective_at = 0;
    std::optional<TimestampTz> effective_until;  // only if it restated
    TimestampTz started_at = 0;
    const char *label = nullptr;
    bool undone = false;
    Counts counts;

    // The install script's comments say what these are.
    Array<int> absent_columns;
    Array<int> source_columns;
    std::optional<TimestampTz> latest_at;
    bool whole_snapshot = false;
    bool rewrote = false;
    bool overwrote = false;
    Bytes settled;

    TransactionId written_by = InvalidTransactionId;  // of a run that was read
};

struct LogEnd {
    int64 last_run = 0;
    TimestampTz effective_at = DT_NOBEGIN;  // the latest of the runs that are not undone
    TransactionId written_by = InvalidTransactionId;
};

// All of these see what is committed now, whatever the transaction's snapshot.
LogEnd end_of_log(const Registration &registration);
std::optional<LoggedRun> find_run(const Registration &registration, int64 run);
// Shows `visit` the runs that are not undone, the last one first, for as long as it returns true. What it
// allocates is freed after each.
void walk_back(const Registration &registration, FunctionRef<bool(const LoggedRun &)> visit);
// The last run after `run` that rewrote versions; 0 if none did.
int64 last_rewriting_run(const Registration &registration, int64 run);
void log_run(const Registration &registration, const LoggedRun &run);
// Marks the runs from `first` on, showing each that was not yet undone to `visit`.
void mark_undone(const Registration &registration, int64 first, FunctionRef<void(const LoggedRun &)> visit);
// For a registration that has moved to another table. `numbers` has each column's new position.
void renumber_logged_columns(const Registration &registration, Columns numbers);
void log_repair(const Registration &registration, const char *action, int64 versions);
void remove_logs(const Registration &registration);

}  // namespace mh
