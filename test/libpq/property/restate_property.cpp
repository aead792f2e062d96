// Snapshots in any order, corrections, archives, undos, erasures and prunings on a random table with
// periods. After each, every moment is checked against RestateModel, and every earlier run's table is read back.
#include "random_run.h"
#include "restate_model.h"
#include "target.h"

#include <algorithm>

namespace {

constexpr std::size_t moments = 12;

// One a day, in the table's zone, at an hour that a date would lose.
std::vector<Instant> random_times(const Layout &layout, Random &random) {
    std::vector<Instant> times;
    for (Instant day = test_epoch; times.size() < moments; day += one_day) {
        times.push_back(day - layout.zone.offset + random.pick<Instant>({0, 0, 7 * one_hour + 1}));
    }
    return times;
}

class Scenario {
public:
    Scenario(Round &round, int keys)
        : random_(round.random),
          keys_(keys),
          table_(random_table(round, Table::Kind::restated, keys < 20)),
          layout_(*table_.layout),
          model_(table_, random_times(layout_, random_), keys),
          target_(round, table_) {
        target_.register_table();
    }

    // The history is that of a model which got the snapshots in order of time.
    void load_shuffled_snapshots() {
        RestateModel in_order = model_;
        std::vector<Run> snapshots;
        for (std::size_t moment = 0; moment < moments; ++moment) {
            snapshots.push_back(snapshot(in_order, moment));
            in_order.load(snapshots.back());
        }
        random_.shuffle(snapshots);
        for (Run &run : snapshots) {
            run.restate = true;
            play(run);
        }
        expect_history_of(in_order);
    }

    // An everyday run, after all that has happened.
    void go_on() {
        const std::size_t moment = frontier_ + random_.next() % 2;
        if (moment < moments) {
            Run run = snapshot(model_, moment);
            vary(run);
            play(run);
        }
    }

    void load_late_snapshot() {
        Run run = snapshot(model_, random_moment());
        run.restate = true;
        if (random_.percent(40)) {
            vary(run);
        }
        if (has_clear_end(*run.effective_at)) {
            play(run);
        }
    }

    void correct() {
        const std::size_t from = random_moment();
        const std::size_t until = from + 1 + random_.next() % 5;
        Run run = snapshot(model_, random_moment());
        run.restate = true;
        run.effective_at = model_.times()[from];
        run.effective_until = until < moments ? model_.times()[until] : forever;
        vary(run);
        play(run);
    }

    void load_archive() {
        const bool restate = frontier_ >= moments || random_.percent(50);
        Run archive = snapshot(model_, 0);
        archive.rows.clear();
        archive.effective_at.reset();
        archive.archive = true;
        archive.restate = restate;
        for (std::size_t moment = restate ? unpruned_ : frontier_; moment < moments; ++moment) {
            if (random_.percent(35) && has_clear_end(model_.times()[moment])) {
                const Run part = snapshot(model_, moment);
                archive.rows.append_range(part.rows);
            }
        }
        random_.shuffle(archive.rows);
        if (!archive.rows.empty()) {
            play(archive);
        }
    }

    void undo() {
        if (!layout_.has_runs() || model_.runs().empty()) {
            return;
        }
        const std::size_t index =
            model_.runs().size() - 1 - random_.next() % std::min<std::size_t>(model_.runs().size(), 3);
        const long long run_id = model_.runs()[index].id;
        if (run_id <= last_run_before_pruning_) {
            return;
        }
        const long long undone =
            target_.play("SELECT merge_history.undo('target', " + std::to_string(run_id) + ")").number(0, 0);
        expect_equal(undone, model_.undo(index), "runs undone");
        const std::string earlier = index == 0 ? "0" : std::to_string(model_.runs().back().id);
        if (index == 0 || recorded_.contains(model_.runs().back().id)) {
            expect_same_lines(whole_rows("target"), index == 0 ? Lines() : recorded_[model_.runs().back().id],
                              "the table, back after run " + earlier);
        }
        recorded_.erase(recorded_.lower_bound(run_id), recorded_.end());
        expect_history_of(model_);
    }

    void erase() {
        const Key key = random_.below(keys_);
        Lines rows = whole_rows("target");
        expect_equal(target_.erase(key), static_cast<long long>(drop_key(rows, key)), "versions erased");
        expect_same_lines(whole_rows("target"), rows, "the table without the erased key");
        model_.erase(key);
        for (auto &[run_id, recorded] : recorded_) {
            drop_key(recorded, key);
        }
    }

    // Up to the middle of a moment, which is then no longer restated. Nothing is asked of the runs before it.
    void prune() {
        if (unpruned_ + 3 >= frontier_ || model_.runs().empty()) {
            return;
        }
        unpruned_ += 1 + random_.next() % 3;
        const Instant before = model_.times()[unpruned_ - 1] + one_hour;
        const std::size_t all = whole_rows("target").size();
        const Lines lasting =
            whole_rows("target", "NOT merge_history.period(t) << tstzrange(" + timestamptz_sql(before) + ", NULL)");
        expect_equal(target_.prune(before), static_cast<long long>(all - lasting.size()), "versions pruned");
        expect_same_lines(whole_rows("target"), lasting, "the table after pruning");
        last_run_before_pruning_ = model_.runs().back().id;
        recorded_ = {{last_run_before_pruning_, lasting}};
        expect_history_of(model_);
    }

    void read_what_was_known() {
        if (!layout_.has_runs()) {
            return;
        }
        for (const auto &[run_id, rows] : recorded_) {
            const std::string run = std::to_string(run_id);
            expect_same_lines(whole_rows("merge_history.known_at_run(NULL::target, " + run + ")"), rows,
                              "what was known after run " + run);
            const Key key = random_.below(keys_);
            Lines of_key = rows;
            std::erase_if(of_key, [&](const std::string &row) { return !is_of_key(row, key); });
            const std::string started =
                "(SELECT started_at FROM merge_history.runs WHERE target = 'target'::regclass AND run_id = " + run +
                ")";
            expect_same_lines(
                whole_rows("merge_history.known_at(NULL::target, " + started + ", " + target_.key_json(key) + ")"),
                of_key, "what was known of a key when run " + run + " started");
        }
    }

    void read_changes_between() {
        const std::size_t from = random_moment();
        const std::size_t to = std::max(from, random_moment());
        Lines wanted;
        for (const auto &[key, truth] : model_.state()) {
            if (truth[from] != truth[to]) {
                const char *action = truth[to] ? "updated" : "expired";
                wanted.push_back(std::string(truth[from] ? action : "inserted") + "|" + target_.key_text(key));
            }
        }
        const std::string call = "changes_between('target', " + timestamptz_sql(model_.times()[from] + 1) + ", " +
                                 timestamptz_sql(model_.times()[to] + 1) + ")";
        expect_same_lines(
            lines_of(target_.play("SELECT action, " + target_.key_list("key") + " FROM merge_history." + call)), wanted,
            call);
    }

    void disturb() { target_.disturb(); }
    void expect_sound() { target_.expect_sound(); }

private:
    std::size_t random_moment() { return unpruned_ + random_.next() % (std::min(frontier_ + 2, moments) - unpruned_); }

    // Not where a whole snapshot and another run share the next later time.
    [[nodiscard]] bool has_clear_end(Instant at) const {
        const auto next = model_.next_later_runs(at);
        return std::ranges::all_of(
            next, [&](const auto *run) { return run->whole_snapshot == next.front()->whole_snapshot; });
    }

    // Rows mostly repeat a neighbouring moment, so that there is much to join.
    Run snapshot(const RestateModel &model, std::size_t moment) {
        Run run;
        run.supplied = random_columns(table_, 100, random_);
        run.effective_at = model.times()[moment];
        run.max_missing = 1;
        for (const auto &[key, truth] : model.state()) {
            const std::size_t near = std::clamp<std::size_t>(moment + random_.next() % 3, 1, moments) - 1;
            const SourceRow row{key,
                                truth[near] && random_.percent(70) ? *truth[near] : table_.random_row(key, random_),
                                false, *run.effective_at};
            if (random_.percent(80) && !run.is_empty(row)) {
                run.rows.push_back(row);
            }
        }
        random_.shuffle(run.rows);
        return run;
    }

    void vary(Run &run) {
        const int delete_chance = random_.pick<int>({0, 0, 25});
        const int omit_chance = random_.pick<int>({0, 50});
        run.supplied = random_columns(table_, random_.pick<int>({100, 100, 50}), random_);
        std::erase_if(run.rows,
                      [&](const SourceRow &row) { return random_.percent(omit_chance) || run.is_empty(row); });
        for (SourceRow &row : run.rows) {
            row.deletes = random_.percent(delete_chance);
        }
        run.skip_nulls = random_.percent(15);
        run.keys = random_.pick<std::string>({"", "", "", "", "new", "known"});
        run.absent_columns = random_.pick<std::string>({"keep", "keep", "null"});
        run.dry_run = random_.percent(10);
        if (random_.percent(25)) {
            skip_some_values(run, table_, random_);
        }
        choose_json(run, table_, 25, random_);
        run.missing = random_.pick<std::string>({"keep", "expire", run.has_deletes() ? "keep" : ""});
        if (!run.looks_for_missing(table_)) {
            run.max_missing.reset();
        } else if (random_.percent(40)) {
            run.scope_region = random_.below(3);
        }
    }

    void play(const Run &run) {
        RestateModel after = model_;
        const std::vector<Outcome> outcomes = outcomes_of(run, [&](const Run &part) { return after.load(part); });
        const std::map<std::string, Stretch> surrogates = stretches_by_surrogate();
        if (!target_.run_snapshots(run, random_method(random_), outcomes)) {
            expect_history_of(model_);
            return;
        }
        const RestateModel before = std::exchange(model_, after);
        for (const Run &part : run.snapshots()) {
            for (const auto &bound : {part.effective_at, part.effective_until}) {
                while (bound && bound != forever && frontier_ < moments && model_.times()[frontier_] <= *bound) {
                    ++frontier_;
                }
            }
        }
        expect_history_of(model_);
        if (outcomes.size() == 1) {
            expect_surrogates_kept(surrogates, before);
        }
        recorded_[outcomes.back().run_id] = whole_rows("target");
    }

    // Every column, after the key.
    Lines whole_rows(const std::string &from, const std::string &condition = "true") {
        Layout exact = layout_;
        exact.exact_runs = true;
        const std::string surrogate = table_.find(Column::Role::surrogate) ? "surrogate" : "NULL";
        return lines_of(target_.play(
            "SELECT " +
            join({target_.key_list(), surrogate, join(exact.select_list(), ", "), target_.data_list()}, ", ") +
            " FROM " + from + " t WHERE " + condition));
    }

    [[nodiscard]] bool is_of_key(const std::string &whole_row, Key key) const {
        return whole_row.starts_with(target_.key_text(key) + "|");
    }

    std::size_t drop_key(Lines &rows, Key key) const {
        return std::erase_if(rows, [&](const std::string &row) { return is_of_key(row, key); });
    }

    // As the table `m (moment, at)`.
    [[nodiscard]] std::string moments_sql(std::size_t first) const {
        Lines rows;
        for (std::size_t i = first; i < moments; ++i) {
            rows.push_back("(" + std::to_string(i) + ", " + timestamptz_sql(model_.times()[i]) + ")");
        }
        return "(VALUES " + join(rows, ", ") + ") m (moment, at)";
    }

    void expect_history_of(const RestateModel &model) {
        const std::vector<StoredVersion> versions = model.versions();
        Lines alive;
        Lines with_tombstones;
        for (std::size_t i = unpruned_; i < moments; ++i) {
            for (const auto &[row, lifetime] : versions) {
                if (layout_.covers(lifetime, model.times()[i])) {
                    with_tombstones.push_back(std::to_string(i) + "|" + target_.data_text(row));
                    alive.insert(alive.end(), lifetime.tombstone ? 0 : 1, with_tombstones.back());
                }
            }
        }
        const std::string query = "SELECT moment, " + target_.data_list() + " FROM target t, " + moments_sql(unpruned_);
        expect_same_lines(lines_of(target_.play(query + " WHERE merge_history.as_of(t, at)")), alive, "as_of");
        expect_same_lines(lines_of(target_.play(query + " WHERE merge_history.period(t) @> at")), with_tombstones,
                          "period");
        if (!table_.find(Column::Role::surrogate) && unpruned_ == 0) {
            target_.expect_versions(versions);
        } else if (!layout_.version.empty()) {
            const std::string first = unpruned_ == 0 ? "1" : "min(" + layout_.version + ") OVER w";
            expect_same_lines(
                lines_of(target_.play("SELECT t FROM (SELECT t, " + layout_.version + " - " + first +
                                      " + 1 - row_number() OVER w AS off FROM target t WINDOW w AS (PARTITION BY " +
                                      target_.key_list() + " ORDER BY merge_history.period(t))) n WHERE off <> 0")),
                {}, "versions whose numbers do not follow");
        }
        expect_same_lines(lines_of(target_.play("SELECT * FROM merge_history.verify('target')")), {}, "verify");
    }

    struct Stretch {
        std::string key;
        std::vector<std::size_t> moments;
    };

    std::map<std::string, Stretch> stretches_by_surrogate() {
        std::map<std::string, Stretch> stretches;
        if (table_.find(Column::Role::surrogate)) {
            for (const std::string &line :
                 lines_of(target_.play("SELECT surrogate, moment, " + target_.key_list() + " FROM target t, " +
                                       moments_sql(0) + " WHERE merge_history.as_of(t, at) ORDER BY moment"))) {
                const std::size_t bar = line.find('|');
                Stretch &stretch = stretches[line.substr(0, bar)];
                stretch.moments.push_back(std::stoul(line.substr(bar + 1)));
                stretch.key = line.substr(line.find('|', bar + 1) + 1);
            }
        }
        return stretches;
    }

    // A surrogate key stays at the first of its moments that keeps its data, or else at one where the key is left.
    void expect_surrogates_kept(const std::map<std::string, Stretch> &old_stretches, const RestateModel &before) {
        std::map<std::string, Key> keys;
        for (Key key = 0; key < keys_; ++key) {
            keys[target_.key_text(key)] = key;
        }
        std::map<std::string, Stretch> stretches = stretches_by_surrogate();
        for (const auto &[surrogate, old] : old_stretches) {
            const RestateModel::Moments &was = before.state().at(keys.at(old.key));
            const RestateModel::Moments &is = model_.state().at(keys.at(old.key));
            const std::vector<std::size_t> &held = stretches[surrogate].moments;
            const auto holds = [&](std::size_t i) { return std::ranges::contains(held, i); };
            const auto &span = old.moments;
            const auto kept = std::ranges::find_if(span, [&](std::size_t i) { return was[i] == is[i]; });
            const bool left = std::ranges::any_of(span, [&](std::size_t i) { return is[i].has_value(); });
            expect(kept != span.end() ? holds(*kept) : !left || std::ranges::any_of(span, holds),
                   "the surrogate key " + surrogate + " is lost, or on another piece of its version");
        }
    }

    Random &random_;
    int keys_;
    Table table_;
    const Layout &layout_;
    RestateModel model_;
    Target target_;
    std::size_t frontier_ = 0;  // the first moment after the bounds of all runs
    std::size_t unpruned_ = 0;  // the first moment after the pruned ones
    long long last_run_before_pruning_ = 0;
    std::map<long long, Lines> recorded_;  // by run: the table, as it was found to agree with the model
};

void random_steps(Round &round, int keys, int steps) {
    using Step = void (Scenario::*)();
    Scenario scenario(round, keys);
    scenario.go_on();
    for (int step = 0; step < steps; ++step) {
        (scenario.*round.random.pick<Step>({&Scenario::go_on, &Scenario::go_on, &Scenario::load_late_snapshot,
                                            &Scenario::correct, &Scenario::correct, &Scenario::load_archive}))();
        if (round.random.percent(45)) {
            (scenario.*round.random.pick<Step>({&Scenario::undo, &Scenario::undo, &Scenario::erase, &Scenario::prune,
                                                &Scenario::disturb, &Scenario::read_changes_between,
                                                &Scenario::read_what_was_known}))();
        }
    }
    scenario.read_what_was_known();
    scenario.expect_sound();
}

void shuffled_snapshots(Round &round) {
    Scenario scenario(round, 6);
    scenario.load_shuffled_snapshots();
    scenario.read_what_was_known();
    scenario.expect_sound();
}

}  // namespace

int main(int argc, char **argv) {
    return run_cases(argc, argv, "restate_property",
                     {{"shuffled_snapshots", shuffled_snapshots, 15},
                      {"few_keys", [](Round &round) { random_steps(round, 6, 14); }, 40},
                      {"many_keys", [](Round &round) { random_steps(round, 1'500, 5); }, 2}});
}
