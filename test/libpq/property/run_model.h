// The rules for plain and history tables, written as directly as they can be and sharing nothing
// with the engine. The past is kept as a copy of the table per run, not rebuilt from run ids.
#pragma once

#include "run.h"

class RunModel {
public:
    struct Version : StoredVersion {
        int identity = 0;  // the same in all copies of the table, since an overwrite reaches into the past
    };
    struct Delete {
        Position position;
        Instant at = 0;  // of its run
    };
    struct KeyState {
        std::vector<Version> versions;  // oldest first
        std::vector<Delete> deletes;
    };
    using State = std::map<Key, KeyState>;

    struct LoggedRun {
        long long id = 0;
        Instant at = 0;
        std::vector<Change> changes;
        State before;
        std::optional<ColumnSet> snapshot_columns;  // if it looked for missing rows
        bool is_whole_snapshot = false;
        bool overwrote = false;

        bool replaced_empty_range = false;
        bool lost_closed_version = false;  // a version that it closed was pruned
        bool within_pruned_time = false;
    };

    explicit RunModel(const Table &table) : table_(&table) {}

    // A row that the table had before it was registered.
    void adopt(Key key, const Row &row, Instant from);

    [[nodiscard]] Outcome predict(const Run &run) const;
    void apply(const Run &run, const Outcome &outcome, Instant at);

    // These three return what their SQL namesakes do. `index` counts in runs().
    long long undo(std::size_t index);
    long long erase(Key key);
    long long prune(Instant before);

    // The runs that were not undone, oldest first.
    [[nodiscard]] const std::vector<LoggedRun> &runs() const { return runs_; }
    [[nodiscard]] long long last_run_id() const { return last_run_id_; }
    // Null for a tombstone too.
    [[nodiscard]] const Row *current(Key key) const;
    [[nodiscard]] std::vector<StoredVersion> versions() const { return versions_after_run(last_run_id_); }
    [[nodiscard]] std::vector<StoredVersion> versions_after_run(long long run_id) const;
    [[nodiscard]] std::vector<Row> rows_after_run(long long run_id) const;

private:
    using Source = std::map<Key, std::vector<SourceRow>>;  // the winner last

    void check_arguments(const Run &run, Outcome &outcome) const;
    [[nodiscard]] Source by_key(const Run &run, Outcome &outcome) const;
    [[nodiscard]] bool is_outdated(const SourceRow &source) const;
    [[nodiscard]] bool is_deleted_since(const SourceRow &source) const;
    [[nodiscard]] Row row_from(const Run &run, const SourceRow &source) const;
    [[nodiscard]] SourceRow folded(const Run &run, const std::vector<SourceRow> &rows) const;
    void classify_new(const Run &run, const SourceRow &source, Outcome &outcome) const;
    void classify_known(const Run &run, const SourceRow &source, const Row &stored, Outcome &outcome) const;
    void find_missing(const Run &run, const Source &source, Outcome &outcome) const;
    [[nodiscard]] Change change_by(const Run &run, const SourceRow &source, const std::string &action) const;
    [[nodiscard]] Change removal(Key key, const Row &stored) const;
    [[nodiscard]] std::optional<Instant> date_of(const Row &values) const;

    [[nodiscard]] Instant turning_point(const Change &change, Instant at) const;
    [[nodiscard]] const Version *emptied_range(const Change &change, Instant at) const;
    void keep_fresh_values_of_empty_range(const Run &run, Change &change) const;

    void add_version(const Change &change);
    void overwrite_all(const Change &change);
    void in_every_copy(const std::function<void(State &)> &edit);

    const Table *table_;
    State state_;
    std::vector<LoggedRun> runs_;
    long long last_run_id_ = 0;
    int last_identity_ = 0;
};
