// The real table: plays runs on it, and compares what it returns and holds with a model's word.
#pragma once

#include "run.h"

// Settings that must make no difference to a result.
struct Method {
    bool through_merge = false;
    std::string find_rows = "auto";
    bool direct_writes = false;
    bool little_memory = false;
    bool parallel = false;
};

Method random_method(Random &random);

class Target {
public:
    // Creates the table, not yet registered.
    Target(Round &round, const Table &table);

    pq::Result play(const std::string &sql) { return round_.play(connection_, sql); }

    // Plays the run and checks its refusal, or its rows or counts and its entry in the log. Fills
    // in the fresh values of `expected`. Returns its effective time if it changed the log.
    std::optional<Instant> run(const Run &run, const Method &method, Outcome &expected);
    // What `merge_history.explain` said of the last run.
    [[nodiscard]] const std::string &explanation() const { return explanation_; }

    // Moves rows, or changes what the planner knows of them, without changing any.
    void disturb();
    void expect_sound();

    long long erase(Key key);
    long long prune(Instant before);

    void expect_versions(const std::vector<StoredVersion> &versions);
    // `condition` is over the table as `t`.
    void expect_rows_where(const std::string &condition, const std::vector<Row> &rows);
    // Leaves out the `overwrite` columns, which a later run may have changed.
    void expect_changes(const std::string &call, const std::vector<std::pair<long long, Change>> &by_run_id);

private:
    // The columns that are compared, in each part of a change.
    struct Visible {
        ColumnSet old_row;
        ColumnSet new_row;
        ColumnSet changed;
    };

    void apply_settings(const Method &method);
    [[nodiscard]] Visible visible_in(const Run &run) const;
    [[nodiscard]] std::string changes_query(const std::string &call, const Visible &visible) const;
    [[nodiscard]] std::string show(long long run_id, const Change &change, const Visible &visible) const;
    std::vector<long long> sequence_positions();
    void learn_fresh_values(const std::vector<long long> &positions_before, Outcome &expected);
    void expect_only_changes_written(const Outcome &expected);
    Instant expect_logged(const Run &run, const Outcome &expected);

    Round &round_;
    const Table &table_;
    pq::Connection connection_;
    ColumnSet all_columns_;
    ColumnSet key_columns_;
    std::string explanation_;
};
