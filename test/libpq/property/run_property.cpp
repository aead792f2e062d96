// Random runs, undos, erasures and prunings on a random table, each checked against RunModel.
#include "call.h"
#include "random_run.h"
#include "target.h"

#include <algorithm>

namespace {

class Scenario {
public:
    Scenario(Round &round, Table table, int keys, int initial_rows_chance = 30)
        : random_(round.random),
          keys_(keys),
          distributed_(round.distributed),
          table_(std::move(table)),
          model_(table_),
          target_(round, table_) {
        if (random_.percent(initial_rows_chance)) {
            insert_initial_rows();
        }
        target_.register_table();
        target_.expect_versions(model_.versions());
    }

    // Returns what the run explained.
    std::string load_everything(const Method &method, const std::string &missing = "") {
        Run run = full_snapshot(table_, model_, keys_, random_);
        run.missing = missing;
        if (table_.layout) {
            run.effective_at = (model_.runs().empty() ? test_epoch : model_.runs().back().at) + 1;
        }
        play(run, method);
        return target_.explanation();
    }

    void load(const Method &method) { play(random_run(table_, model_, keys_, random_), method); }

    // The model cannot learn which of a key's new versions drew which value from a sequence.
    void load_archive(const Method &method) {
        const Run archive = random_archive(table_, model_, keys_, random_);
        if (!table_.layout || archive.rows.empty() || table_.any(&Column::from_sequence) || has_read_the_clock()) {
            return;
        }
        RunModel after = model_;
        const std::vector<Outcome> outcomes = outcomes_of(archive, [&](const Run &snapshot) {
            Outcome outcome = after.predict(snapshot);
            after.apply(snapshot, outcome, *snapshot.effective_at);
            return outcome;
        });
        // A later snapshot may be found wrong first.
        std::vector<Outcome> expected = outcomes;
        for (const Run &snapshot : archive.snapshots()) {
            if (!outcomes.back().refusals.empty()) {
                expected.back().refusals.merge(model_.predict(snapshot).refusals);
            }
        }
        if (target_.run_snapshots(archive, method, expected)) {
            model_ = after;
        }
        target_.expect_versions(model_.versions());
    }

    // What restating must do on any table, whatever its settings and its past. It is rolled back.
    void try_restating() {
        if (!table_.layout || !table_.layout->has_period() || table_.has_policy) {
            return;
        }
        const Run run = random_correction();
        if (table_.layout->as_stored(*run.effective_at) <= pruned_ || has_read_the_clock()) {
            return;
        }
        const Call call = random_call(table_, run, random_);
        target_.use_table_zone();
        target_.play("BEGIN;" + call.set_up);
        target_.play("CALL merge_history.load(" + call.arguments + ")");
        for (int probe = 0; probe < 4 && run.effective_until; ++probe) {
            expect_restated(run, random_.pick<Instant>({time_near_a_run(), *run.effective_at, *run.effective_until}) -
                                     random_.below(2));
        }
        expect_same_lines(lines_of(target_.play("SELECT * FROM merge_history.verify('target')")), {}, "verify");
        if (table_.layout->has_runs()) {
            target_.expect_known_at_run(model_.last_run_id(), model_.versions(), random_.below(keys_));
            target_.play("SELECT merge_history.undo('target', " + std::to_string(model_.last_run_id() + 1) + ")");
            target_.expect_versions(model_.versions());
        }
        target_.play("ROLLBACK");
    }

    void repair() {
        if (!table_.layout && !table_.find(Column::Role::order)) {
            return;
        }
        // A repair refuses to work on only the rows that a policy shows.
        force_row_security(false);
        const int choice = random_.below(4);
        if (choice == 0) {
            const Key key = random_.below(keys_);
            expect_equal(target_.erase(key), model_.erase(key), "versions erased");
        } else if (choice == 1 && (!table_.layout || table_.layout->has_end())) {
            const Instant before = time_near_a_run();
            expect_equal(target_.prune(before), model_.prune(before), "versions pruned");
            pruned_ = std::max(pruned_, before);
        } else if (table_.layout && table_.layout->has_runs() && !model_.runs().empty()) {
            undo();
        }
        force_row_security(true);
        target_.expect_versions(model_.versions());
    }

    void read_the_past() {
        if (table_.layout && table_.layout->has_period()) {
            const Instant at = time_near_a_run();
            target_.expect_rows_at(at, rows_at(*table_.layout, model_.versions(), at));
        }
        if (table_.layout && table_.layout->has_runs()) {
            const int run_id = random_.below(static_cast<int>(model_.last_run_id()) + 2);
            target_.expect_known_at_run(run_id, model_.versions_after_run(run_id), random_.below(keys_));
            // Citus cannot ask a worker whether a run has rewritten versions.
            if (distributed_ && !table_.layout->range.empty()) {
                return;
            }
            unless_refused(is_rewritten_after(run_id), [&] {
                target_.expect_rows_where("merge_history.as_of_run(t, " + std::to_string(run_id) + ")",
                                          model_.rows_after_run(run_id));
            });
            if (!model_.runs().empty()) {
                read_changes();
            }
        }
    }

    void disturb() { target_.disturb(); }
    void expect_sound() { target_.expect_sound(); }

private:
    // Rows of run 0. Their order column is NULL, which is older than everything.
    void insert_initial_rows() {
        Instant from = test_epoch - 30 * one_day;
        if (table_.layout && table_.layout->origin == Layout::Origin::added) {
            if (!table_.layout->first_valid_from) {
                return;  // they would start now, after the times that the runs use
            }
            from = *table_.layout->first_valid_from;
        }
        Run rows = full_snapshot(table_, model_, keys_ / 2, random_);
        Value drawn = 0;
        for (SourceRow &row : rows.rows) {
            ++drawn;
            for (std::size_t i = 0; i < row.values.size(); ++i) {
                const Column &column = table_.columns[i];
                if (column.from_sequence()) {
                    row.values[i] = drawn;
                } else if (column.role == Column::Role::order && random_.percent(30)) {
                    row.values[i] = null_value;
                }
            }
            table_.compute_generated(row.values);
            model_.adopt(row.key, row.values, from);
        }
        target_.play(insert_statement(table_, rows, random_));
        if (const Lines assignments = table_.layout ? table_.layout->initial_assignments(from) : Lines();
            !assignments.empty()) {
            target_.play("UPDATE target SET " + join(assignments, ", "));
        }
    }

    void play(const Run &run, const Method &method) {
        Outcome outcome = model_.predict(run);
        if (const auto at = target_.run(run, method, outcome)) {
            model_.apply(run, outcome, *at);
        }
        target_.expect_versions(model_.versions());
    }

    // Its end is left out only where it is sure to be found.
    Run random_correction() {
        Run run = full_snapshot(table_, model_, keys_, random_);
        std::erase_if(run.rows, [&](const SourceRow &row) { return run.is_empty(row) || random_.percent(30); });
        run.restate = true;
        run.effective_at = time_near_a_run();
        run.missing = random_.pick<std::string>({"keep", "expire"});
        run.max_missing = run.missing == "expire" ? std::optional(1) : std::nullopt;
        const auto &runs = model_.runs();
        const auto next = std::ranges::find_if(runs, [&](const auto &logged) { return logged.at > *run.effective_at; });
        if ((next != runs.end() && !next->is_whole_snapshot) || random_.percent(50)) {
            run.effective_until = *run.effective_at + random_.pick<Instant>({one_day, 31 * one_hour, 3 * one_day});
        }
        return run;
    }

    // In the columns that make versions: the source inside the period, and what was there before outside it.
    void expect_restated(const Run &run, Instant at) {
        const Layout &layout = *table_.layout;
        ColumnSet compared;
        for (const Column &column : table_.columns) {
            compared.push_back(column.on_change == Column::OnChange::new_version && !column.from_sequence() &&
                               column.role != Column::Role::generated);
        }
        const auto key_of = [&](Row row) {
            for (std::size_t i = 0; i < row.size(); ++i) {
                row[i] = table_.columns[i].is_key() ? row[i] : null_value;
            }
            return row;
        };
        const bool inside = layout.covers({*run.effective_at, run.effective_until}, at);
        std::map<Row, Row> rows;
        for (const Row &row : rows_at(layout, model_.versions(), at)) {
            if (!inside || run.missing == "keep" || table_.is_placeholder(row)) {
                rows[key_of(row)] = row;
            }
        }
        for (std::size_t i = 0; inside && i < run.rows.size(); ++i) {
            rows[key_of(run.rows[i].values)] = run.rows[i].values;
        }
        std::vector<Row> wanted;
        wanted.reserve(rows.size());
        for (const auto &[key, row] : rows) {
            wanted.push_back(row);
        }
        target_.expect_rows_where("merge_history.as_of(t, " + timestamptz_sql(at) + ")", wanted, compared);
    }

    void force_row_security(bool force) {
        if (table_.has_policy) {
            target_.play(std::string("ALTER TABLE target ") + (force ? "" : "NO ") + "FORCE ROW LEVEL SECURITY");
        }
    }

    // Later times may then be refused, as too far ahead.
    [[nodiscard]] bool has_read_the_clock() const {
        return !model_.runs().empty() && model_.runs().back().at > test_epoch + 365 * one_day;
    }

    std::size_t random_run_index() { return random_.next() % model_.runs().size(); }

    Instant time_near_a_run() {
        const Instant at = model_.runs().empty() ? test_epoch : model_.runs()[random_run_index()].at;
        return (!table_.layout || random_.percent(50) ? at : table_.layout->as_stored(at)) +
               random_.pick<Instant>({0, 0, -1, 1, -one_second / 2, 5 * one_hour});
    }

    void undo() {
        const auto &runs = model_.runs();
        const std::size_t index = random_.percent(50) ? runs.size() - 1 : random_run_index();
        const bool keep_overwritten = random_.percent(60);
        const bool impossible = std::any_of(runs.begin() + static_cast<std::ptrdiff_t>(index), runs.end(),
                                            [&](const RunModel::LoggedRun &run) {
                                                return run.lost_closed_version || (run.overwrote && !keep_overwritten);
                                            });
        const std::string statement = "SELECT merge_history.undo('target', " + std::to_string(runs[index].id) +
                                      (keep_overwritten ? ", keep_overwritten => true)" : ")");
        if (impossible) {
            expect_equal(sqlstate_of([&] { target_.play(statement); }), "55000", "undo's error");
            return;
        }
        unless_refused(runs[index].within_pruned_time, [&] {
            const long long undone = target_.play(statement).number(0, 0);
            expect_equal(undone, model_.undo(index), "runs undone");
            expect_equal(target_.play(statement).number(0, 0), 0, "runs undone a second time");
        });
    }

    void read_changes() {
        const std::size_t first = random_run_index();
        const std::size_t last = std::max(first, random_run_index());
        const auto &runs = model_.runs();
        // A filled placeholder shows its latest state, in every column.
        if (table_.find(Column::Role::inferred)) {
            return;
        }
        std::vector<std::pair<long long, Change>> changes;
        for (std::size_t i = first; i <= last; ++i) {
            for (const Change &change : model_.runs()[i].changes) {
                changes.emplace_back(model_.runs()[i].id, change);
            }
        }
        const std::string call = "changes('target', " + std::to_string(model_.runs()[first].id) +
                                 (first < last ? ", " + std::to_string(model_.runs()[last].id) : "");
        unless_refused(runs[first].within_pruned_time || is_rewritten_after(runs[first].id - 1),
                       [&] { target_.expect_changes(call + ")", changes); });
    }

    [[nodiscard]] bool is_rewritten_after(long long run_id) const {
        return std::ranges::any_of(model_.runs(),
                                   [&](const auto &run) { return run.id > run_id && run.replaced_empty_range; });
    }

    // A run may be refused if it is from before a pruning's bound or a replaced version, even if it lost nothing
    // itself.
    static void unless_refused(bool may_refuse, const std::function<void()> &check) {
        try {
            check();
        } catch (const pq::Error &error) {
            if (!may_refuse || error.sqlstate() != "55000") {
                throw;
            }
        }
    }

    Random &random_;
    int keys_;
    bool distributed_;
    Table table_;
    RunModel model_;
    Target target_;
    Instant pruned_ = 0;
};

void random_steps(Round &round, Table::Kind kind, int keys) {
    Random &random = round.random;
    Scenario scenario(round, random_table(round, kind, keys <= 300), keys);
    for (int step = 0; step < 12; ++step) {
        scenario.load(random_method(random));
        if (random.percent(15)) {
            scenario.load_archive(random_method(random));
        }
        if (random.percent(20)) {
            scenario.try_restating();
        }
        if (random.percent(10)) {
            scenario.disturb();
        }
        if (random.percent(25)) {
            scenario.repair();
        }
        if (random.percent(40)) {
            scenario.read_the_past();
        }
    }
    scenario.expect_sound();
}

// Few keys meet every combination; twenty reach the guard's threshold, and a few hundred fill pages.
void small_table(Round &round, Table::Kind kind) {
    random_steps(round, kind, round.random.pick<int>({3, 8, 8, 8, 20, 20, 20, 300}));
}

// Enough keys for several batches of look-ups and of writes in each run.
void large_table(Round &round, Table::Kind kind) { random_steps(round, kind, 2'000 + round.random.below(3'000)); }

// On a table that allows them all, each method is really taken. Otherwise the other cases might test only one.
void every_method(Round &round, Table::Kind kind) {
    Table table;
    do {
        table = random_table(round, kind, false);
    } while (table.partitioning != Table::Partitioning::none || table.has_trigger || table.has_policy ||
             table.find(Column::Role::generated) || table.excludes_overlaps);
    Scenario scenario(round, table, 3'000, 0);
    scenario.load_everything({});
    for (const bool through_merge : {false, true}) {
        for (const bool lookup : {false, true}) {
            for (const bool direct : {false, true}) {
                const std::string work =
                    scenario.load_everything({through_merge, lookup ? "lookup" : "scan", direct}, "keep");
                expect(work.contains(lookup ? "looked up" : "scanned") && !(lookup && work.contains("scanned")) &&
                           work.contains(direct ? "directly" : "by SQL") && !work.contains("spilled"),
                       "the run took another method: " + work);
            }
        }
    }
    scenario.expect_sound();
}

void spilled_table(Round &round, Table::Kind kind) {
    Scenario scenario(round, random_table(round, kind, false), 30'000);
    const auto spilling_method = [&] {
        Method method = random_method(round.random);
        method.little_memory = true;
        return method;
    };
    scenario.load_everything(spilling_method());
    const std::string explanation = scenario.load_everything(spilling_method());
    expect(explanation.contains("spilled"), "the run did not spill: " + explanation);
    for (int step = 0; step < 2; ++step) {
        scenario.load(spilling_method());
        scenario.repair();
    }
    scenario.read_the_past();
    scenario.expect_sound();
}

}  // namespace

int main(int argc, char **argv) {
    using enum Table::Kind;
    return run_cases(argc, argv, "run_property",
                     {{"history", [](Round &round) { small_table(round, history); }, 80},
                      {"plain", [](Round &round) { small_table(round, plain); }, 25},
                      {"history_large", [](Round &round) { large_table(round, history); }, 4},
                      {"plain_large", [](Round &round) { large_table(round, plain); }, 2},
                      {"history_methods", [](Round &round) { every_method(round, history); }, 1},
                      {"plain_methods", [](Round &round) { every_method(round, plain); }, 1},
                      {"history_spilled", [](Round &round) { spilled_table(round, history); }, 2},
                      {"plain_spilled", [](Round &round) { spilled_table(round, plain); }, 1}});
}
