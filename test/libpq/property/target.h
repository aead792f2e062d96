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

    // On Citus it also distributes the table, before or after.
    void register_table();

    // Plays the run and checks its refusal, or its rows or counts and its entry in the log. Fills
    // in the fresh values of `expected`. Returns its effective time if it changed the log.
    std::optional<Instant> run(const Run &run, const Method &method, Outcome &expected);
    // The same for an archive or a restating run, with an outcome for each snapshot. Of the rows of `merge` it checks
    // the runs, actions and keys. Returns whether it changed the log.
    bool run_snapshots(const Run &run, const Method &method, const std::vector<Outcome> &expected);
    // What `merge_history.explain` said of the last run.
    [[nodiscard]] const std::string &explanation() const { return explanation_; }

    void use_table_zone();

    // Moves rows, or changes what the planner knows of them, without changing any.
    void disturb();
    void expect_sound();

    long long erase(Key key);
    long long prune(Instant before);

    // SQL for the key as an argument, and for the text that tells it from other keys.
    [[nodiscard]] std::string key_json(Key key) const;
    [[nodiscard]] std::string key_list(const std::string &json = "") const;
    [[nodiscard]] std::string key_text(Key key) const;
    // SQL for the columns that take no values from a sequence, and the text that it gives for a row.
    [[nodiscard]] std::string data_list() const;
    [[nodiscard]] std::string data_text(const Row &row) const;

    void expect_versions(const std::vector<StoredVersion> &versions, const std::string &from = "target");
    // Of all keys, and of one alone.
    void expect_known_at_run(long long run_id, const std::vector<StoredVersion> &versions, Key key);
    // `condition` is over the table as `t`.
    void expect_rows_where(const std::string &condition, const std::vector<Row> &rows);
    void expect_rows_where(const std::string &condition, const std::vector<Row> &rows, const ColumnSet &compared);
    void expect_rows_at(Instant at, const std::vector<Row> &rows);
    // Leaves out the columns that a later run may have overwritten.
    void expect_changes(const std::string &call, const std::vector<std::pair<long long, Change>> &by_run_id);

private:
    // The columns that are compared, in each part of a change.
    struct Visible {
        ColumnSet old_row;
        ColumnSet new_row;
        ColumnSet changed;
    };

    void apply_settings(const Method &method);
    void settle_the_day(Instant at, const std::string &refused_statement = "");
    std::optional<pq::Result> start_run(const Run &run, const Method &method, const std::set<std::string> &refusals,
                                        const std::function<std::string(const std::string &)> &query_over);
    void expect_summary(const std::string &summary, const Outcome &expected);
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
    ColumnSet data_columns_;
    Zone session_zone_;
    std::string explanation_;
};
