// Random events, whole, partial and idle, shuffled, split into batches, partly replayed and partly
// undone, always give the history that a sort of the whole set gives.
#include "call.h"
#include "event_model.h"
#include "random_run.h"
#include "target.h"

namespace {

using Events = std::vector<SourceRow>;

struct Size {
    int keys;
    int events;
    int times;  // distinct values of the order column
    int batches;
    int delete_chance;
};

class Scenario {
public:
    Scenario(Round &round, const Size &size)
        : random_(round.random),
          size_(size),
          table_(random_table(round, Table::Kind::event_time, size.events < 100)),
          model_(table_),
          target_(round, table_),
          skips_nulls_(random_.percent(30)),
          skips_values_(random_.percent(40)) {
        target_.register_table();
    }

    // No two of a key share a position, and none is before the time `earliest`.
    Events random_events(Value earliest) {
        std::set<std::pair<Key, Position>> taken;
        std::map<Key, Row> usual;
        Events events;
        for (int i = 0; i < size_.events; ++i) {
            const Key key = random_.below(size_.keys);
            Row row = table_.random_row(key, random_);
            if (random_.percent(60)) {
                row = usual.emplace(key, row).first->second;
            }
            row[*table_.find(Column::Role::order)] = earliest + random_.below(size_.times);
            if (const auto tiebreak = table_.find(Column::Role::tiebreak)) {
                row[*tiebreak] = random_.below(12);
            }
            table_.compute_generated(row);
            if (taken.emplace(key, position_of(table_, row)).second) {
                events.push_back({key, row, random_.percent(size_.delete_chance)});
            }
        }
        Run run = run_of(events, false);
        if (skips_values_) {
            skip_some_values(run, table_, random_);
        }
        return run.rows;
    }

    // Returns whether a batch spilled.
    bool deliver(const Events &events, bool little_memory) {
        std::vector<Events> batches(static_cast<std::size_t>(size_.batches));
        for (const SourceRow &event : events) {
            do {
                batches[random_.next() % batches.size()].push_back(event);
            } while (random_.percent(20));
        }
        bool spilled = false;
        for (Events &batch : batches) {
            random_.shuffle(batch);
            if (random_.percent(10)) {
                target_.disturb();
            }
            if (random_.percent(15)) {
                play(batch, little_memory, true);
            }
            play(batch, little_memory, false);
            spilled = spilled || target_.explanation().contains("spilled");
        }
        return spilled;
    }

    // An event that differs from a stored one, or from one in its batch, at the same position.
    void contradict(const Events &events) {
        const SourceRow original = random_.pick(events);
        SourceRow rival = original;
        const std::size_t region = *table_.find(Column::Role::region);
        if (original.deletes || original.values[region] < 0 || !table_.columns[region].is_tracked() ||
            random_.percent(50)) {
            rival.deletes = !original.deletes;
        } else {
            rival.values[region] += 1;
            table_.compute_generated(rival.values);
        }
        const bool stored = delivered_ && random_.percent(70);
        play(stored ? Events{rival} : Events{original, rival}, false, false);
    }

    // With other values in the untracked columns, it is still the same event.
    void replay_with_other_untracked_values(const Events &events) {
        SourceRow event = random_.pick(events);
        for (std::size_t i = 0; i < event.values.size(); ++i) {
            if (table_.columns[i].is_data() && !table_.columns[i].is_tracked() && event.values[i] >= 0) {
                event.values[i] = 1 - event.values[i] % 2;
            }
        }
        play({event}, false, false);
    }

    void read_what_was_known() {
        for (const long long run_id : table_.layout->has_runs() ? model_.run_ids() : std::vector<long long>()) {
            target_.expect_known_at_run(run_id, model_.versions_after_run(run_id), random_.below(size_.keys));
        }
    }

    void undo() {
        if (table_.layout->has_runs()) {
            const long long run_id = random_.pick(model_.run_ids());
            const pq::Result undone =
                target_.play("SELECT merge_history.undo('target', " + std::to_string(run_id) + ")");
            expect_equal(undone.number(0, 0), model_.undo(run_id), "runs undone");
            target_.expect_versions(model_.versions());
        }
    }

    void erase_a_key() {
        const Key key = random_.below(size_.keys);
        expect_equal(target_.erase(key), model_.erase(key), "versions erased");
        target_.expect_versions(model_.versions());
    }

    void prune(const Events &events) {
        const Instant before = time_near(events);
        expect_equal(target_.prune(before), model_.prune(before), "versions pruned");
        target_.expect_versions(model_.versions());
        for (int replays = 0; replays < 3; ++replays) {
            replay_after_pruning(random_.pick(events), before);
        }
    }

    void read_the_past(const Events &events) {
        const Instant at = time_near(events);
        target_.expect_rows_at(at, rows_at(*table_.layout, model_.versions(), at));
    }

    // Against a model that was given all the events at once.
    void expect_history_of(const Events &events) {
        EventModel at_once(table_);
        at_once.load(run_of(events, false));
        target_.expect_versions(at_once.versions());
        delivered_ = true;
    }

    void expect_sound() { target_.expect_sound(); }

private:
    [[nodiscard]] Run run_of(const Events &events, bool dry_run) const {
        Run run;
        run.rows = events;
        run.dry_run = dry_run;
        run.skip_nulls = skips_nulls_;
        for (const Column &column : table_.columns) {
            run.supplied.push_back(column.role != Column::Role::generated);
        }
        return run;
    }

    void play(const Events &batch, bool little_memory, bool dry_run) {
        Run run = run_of(batch, dry_run);
        choose_json(run, table_, 25, random_);
        Method method = random_method(random_);
        method.little_memory = little_memory;
        Outcome outcome = model_.load(run);
        target_.run(run, method, outcome);
        target_.expect_versions(model_.versions());
    }

    // Nothing comes back: the event is known still, or is refused because it is from the pruned time.
    void replay_after_pruning(const SourceRow &event, Instant before) {
        const Call call = random_call(table_, run_of({event}, false), random_);
        target_.play("BEGIN;" + call.set_up);
        const std::string sqlstate =
            sqlstate_of([&] { target_.play("CALL merge_history.load(" + call.arguments + ")"); });
        if (sqlstate == "none") {
            target_.expect_versions(model_.versions());
        } else {
            expect_equal(sqlstate, "22023", "the error of an event from the pruned time");
            expect(table_.layout->as_stored(model_.time_of(event.values)) <= before, "a later event was refused");
        }
        target_.play("ROLLBACK");
    }

    Instant time_near(const Events &events) {
        const Instant at = model_.time_of(random_.pick(events).values);
        return at + random_.pick<Instant>({0, 0, -1, 1, -one_second / 2, one_hour / 2});
    }

    Random &random_;
    Size size_;
    Table table_;
    EventModel model_;
    Target target_;
    bool skips_nulls_;
    bool skips_values_;
    bool delivered_ = false;
};

void whole_life(Round &round, const Size &size) {
    Scenario scenario(round, size);
    const Events events = scenario.random_events(0);
    scenario.contradict(events);
    scenario.deliver(events, false);
    scenario.expect_history_of(events);
    scenario.contradict(events);
    scenario.read_the_past(events);
    scenario.replay_with_other_untracked_values(events);
    scenario.read_what_was_known();

    // Nothing of an erased key or an undone run is remembered, so their events count as new when they come again.
    scenario.erase_a_key();
    scenario.undo();
    scenario.deliver(events, false);
    scenario.expect_history_of(events);
    scenario.read_what_was_known();

    scenario.prune(events);
    // A day later, since date periods are pruned by whole days.
    const Events later = scenario.random_events(size.times + 25);
    scenario.deliver(later, false);
    scenario.read_the_past(later);
    scenario.expect_sound();
}

void few_keys(Round &round) {
    Random &random = round.random;
    whole_life(round, {1 + random.below(6), 4 + random.below(50), random.pick<int>({4, 12, 100}), 1 + random.below(8),
                       random.pick<int>({0, 20, 20, 50})});
}

// Enough for several batches of look-ups and of writes in each run.
void many_keys(Round &round) { whole_life(round, {round.random.pick<int>({100, 2'000}), 6'000, 100, 3, 20}); }

void many_events(Round &round, const Size &size, bool must_spill) {
    Scenario scenario(round, size);
    const Events events = scenario.random_events(0);
    const bool spilled = scenario.deliver(events, must_spill || round.random.percent(50));
    expect(spilled || !must_spill, "no batch spilled");
    scenario.expect_history_of(events);
    scenario.read_the_past(events);
    scenario.expect_sound();
}

void one_long_key(Round &round) { many_events(round, {1, 5'000, 20'000, 4, 20}, false); }

void spilled(Round &round) { many_events(round, {8'000, 60'000, 100, 2, 40}, true); }

}  // namespace

int main(int argc, char **argv) {
    return run_cases(argc, argv, "event_property",
                     {{"few_keys", few_keys, 50},
                      {"many_keys", many_keys, 3},
                      {"one_long_key", one_long_key, 2},
                      {"spilled", spilled, 1}});
}
