// The rules for plain and history tables, written as directly as they can be and sharing nothing
// with the engine. The past is kept as a copy of the table per run, not rebuilt from periods.
#pragma once

#include "run.h"

#include <memory>

class RunModel {
public:
    struct Version {
        // Shared by all copies of the table, since an overwrite reaches into the past.
        std::shared_ptr<Row> row;
        Lifetime lifetime;
    };
    using State = std::map<Key, std::vector<Version>>;  // oldest version first

    struct LoggedRun {
        long long id = 0;
        Instant at = 0;
        std::vector<Change> changes;
        bool overwrote = false;
        bool lost_closed_version = false;  // a version that it closed was pruned
        bool within_pruned_time = false;
        State before;
    };

    explicit RunModel(const Table &table) : table_(table) {}

    // A row that the table had before it was registered.
    void adopt(Key key, const Row &row, Instant from);

    [[nodiscard]] Outcome predict(const Run &run) const;
    void apply(const Outcome &outcome, Instant at);

    // These three return what their SQL namesakes do. `index` counts in runs().
    long long undo(std::size_t index);
    long long erase(Key key);
    long long prune(Instant before);

    // The runs that were not undone, oldest first.
    [[nodiscard]] const std::vector<LoggedRun> &runs() const { return runs_; }
    [[nodiscard]] long long last_run_id() const { return last_run_id_; }
    [[nodiscard]] const Row *current(Key key) const;
    [[nodiscard]] std::vector<StoredVersion> versions() const;
    [[nodiscard]] std::vector<Row> rows_after_run(long long run_id) const;
    [[nodiscard]] std::vector<Row> rows_at(Instant at) const;

private:
    [[nodiscard]] std::map<Key, const SourceRow *> one_row_per_key(const Run &run, Outcome &outcome) const;
    void classify_new(const Run &run, const SourceRow &source, Outcome &outcome) const;
    void classify_known(const Run &run, const SourceRow &source, const Row &stored, Outcome &outcome) const;
    void find_missing(const Run &run, const std::map<Key, const SourceRow *> &source, Outcome &outcome) const;
    [[nodiscard]] Change removal(Key key, const Row &stored) const;

    const Table &table_;
    State state_;
    std::vector<LoggedRun> runs_;
    long long last_run_id_ = 0;
};
