// The rule of restating: what is true of each key at each of a few moments. A run sets the moments of
// its period, and the versions are the stretches of equal moments. It knows no other arithmetic of periods.
#pragma once

#include "run.h"

class RestateModel {
public:
    using Moments = std::vector<std::optional<Row>>;  // the last one lasts for ever
    using State = std::map<Key, Moments>;

    struct LoggedRun {
        long long id = 0;
        Instant at = 0;
        bool whole_snapshot = false;
        State before;
    };

    // Every run starts and ends at one of `times`.
    RestateModel(const Table &table, std::vector<Instant> times, int keys);

    // Takes the run in, even if it must be refused. Its changes have only an action and a key.
    Outcome load(const Run &run);
    // `index` counts in runs(). Returns the number of runs.
    long long undo(std::size_t index);
    void erase(Key key);

    [[nodiscard]] const std::vector<Instant> &times() const { return times_; }
    [[nodiscard]] const State &state() const { return state_; }
    // The runs that were not undone, in the order in which they were made.
    [[nodiscard]] const std::vector<LoggedRun> &runs() const { return runs_; }
    // Those with the earliest time after `at`.
    [[nodiscard]] std::vector<const LoggedRun *> next_later_runs(Instant at) const;
    [[nodiscard]] std::vector<StoredVersion> versions() const;

private:
    [[nodiscard]] Instant end_of_period(const Run &run, Outcome &outcome) const;
    [[nodiscard]] std::optional<Row> restated(const Run &run, const SourceRow *source,
                                              const std::optional<Row> &stored) const;

    const Table *table_;
    std::vector<Instant> times_;
    State state_;
    std::vector<LoggedRun> runs_;
    long long last_run_id_ = 0;
};
