// Random runs, undos, erasures and prunings on a random table, each checked against RunModel.
#include "call.h"
#include "random_run.h"
#include "target.h"

#include <algorithm>

namespace {

class Scenario {
public:
    Scenario(Round &round, Table table, int keys, int initial_rows_chance = 30)
        : random_(round.random), keys_(keys), table_(std::move(table)), model_(table_), target_(round, table_) {
        if (random_.percent(initial_rows_chance)) {
            insert_initial_rows();
        }
        target_.play(register_statements(table_, random_));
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

    void repair() {
        if (!table_.layout) {
            return;
        }
        // A repair refuses to work on only the rows that a policy shows.
        force_row_security(false);
        const int choice = random_.below(4);
        if (choice == 0) {
            const Key key = random_.below(keys_);
            expect_equal(target_.erase(key), model_.erase(key), "versions erased");
        } else if (choice == 1 && !table_.layout->valid_to.empty()) {
            const Instant before = time_near_a_run();
            expect_equal(target_.prune(before), model_.prune(before), "versions pruned");
        } else if (table_.layout->has_runs() && !model_.runs().empty()) {
            undo();
        }
        force_row_security(true);
        target_.expect_versions(model_.versions());
    }

    void read_the_past() {
        if (table_.layout && table_.layout->has_period()) {
            const Instant at = time_near_a_run();
            target_.expect_rows_where("merge_history.as_of(t, " + timestamptz_sql(at) + ")", model_.rows_at(at));
        }
        if (table_.layout && table_.layout->has_runs()) {
            const int run_id = random_.below(static_cast<int>(model_.last_run_id()) + 2);
            target_.expect_rows_where("merge_history.as_of_run(t, " + std::to_string(run_id) + ")",
                                      model_.rows_after_run(run_id));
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
        if (table_.layout && table_.layout->origin != Layout::Origin::added) {
            target_.play("UPDATE target SET " + join(table_.layout->initial_assignments(from), ", "));
        }
    }

    void play(const Run &run, const Method &method) {
        Outcome outcome = model_.predict(run);
        if (const auto at = target_.run(run, method, outcome)) {
            model_.apply(outcome, *at);
        }
        target_.expect_versions(model_.versions());
    }

    void force_row_security(bool force) {
        if (table_.has_policy) {
            target_.play(std::string("ALTER TABLE target ") + (force ? "" : "NO ") + "FORCE ROW LEVEL SECURITY");
        }
    }

    std::size_t random_run_index() { return random_.next() % model_.runs().size(); }

    Instant time_near_a_run() {
        const Instant at = model_.runs().empty() ? test_epoch : model_.runs()[random_run_index()].at;
        return (random_.percent(50) ? at : table_.layout->as_stored(at)) +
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
        unless_refused_as_pruned(index, [&] {
            const long long undone = target_.play(statement).number(0, 0);
            expect_equal(undone, model_.undo(index), "runs undone");
            expect_equal(target_.play(statement).number(0, 0), 0, "runs undone a second time");
        });
    }

    void read_changes() {
        const std::size_t first = random_run_index();
        const std::size_t last = std::max(first, random_run_index());
        std::vector<std::pair<long long, Change>> changes;
        for (std::size_t i = first; i <= last; ++i) {
            for (const Change &change : model_.runs()[i].changes) {
                changes.emplace_back(model_.runs()[i].id, change);
            }
        }
        const std::string call = "changes('target', " + std::to_string(model_.runs()[first].id) +
                                 (first < last ? ", " + std::to_string(model_.runs()[last].id) : "");
        unless_refused_as_pruned(first, [&] { target_.expect_changes(call + ")", changes); });
    }

    // A run from before a pruning's bound may be refused, even if it lost no version itself.
    void unless_refused_as_pruned(std::size_t index, const std::function<void()> &check) {
        const bool may_refuse = model_.runs()[index].within_pruned_time;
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
    Table table_;
    RunModel model_;
    Target target_;
};

void random_steps(Round &round, Table::Kind kind, int keys) {
    Random &random = round.random;
    Scenario scenario(round, random_table(random, kind, keys <= 300), keys);
    for (int step = 0; step < 12; ++step) {
        scenario.load(random_method(random));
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

// Few keys meet every combination; a few hundred reach the guard's threshold and fill pages.
void small_table(Round &round, Table::Kind kind) {
    random_steps(round, kind, round.random.pick<int>({3, 8, 8, 8, 20, 20, 20, 300}));
}

// Enough keys for several batches of look-ups and of writes in each run.
void large_table(Round &round, Table::Kind kind) { random_steps(round, kind, 2'000 + round.random.below(3'000)); }

// On a table that allows them all, each method is really taken. Otherwise the other cases might test only one.
void every_method(Round &round, Table::Kind kind) {
    Table table;
    do {
        table = random_table(round.random, kind, false);
    } while (table.partitioning != Table::Partitioning::none || table.has_trigger || table.has_policy ||
             table.find(Column::Role::generated));
    Scenario scenario(round, table, 3'000, 0);
    scenario.load_everything({});
    for (const bool through_merge : {false, true}) {
        for (const bool lookup : {false, true}) {
            for (const bool direct : {false, true}) {
                const std::string work =
                    scenario.load_everything({through_merge, lookup ? "lookup" : "scan", direct}, "keep");
                expect(contains(work, lookup ? "looked up" : "scanned") && !(lookup && contains(work, "scanned")) &&
                           contains(work, direct ? "directly" : "by SQL") && !contains(work, "spilled"),
                       "the run took another method: " + work);
            }
        }
    }
    scenario.expect_sound();
}

void spilled_table(Round &round, Table::Kind kind) {
    Scenario scenario(round, random_table(round.random, kind, false), 30'000);
    const auto spilling_method = [&] {
        Method method = random_method(round.random);
        method.little_memory = true;
        return method;
    };
    scenario.load_everything(spilling_method());
    const std::string explanation = scenario.load_everything(spilling_method());
    expect(contains(explanation, "spilled"), "the run did not spill: " + explanation);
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
