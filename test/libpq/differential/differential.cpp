// Plays the same random calls twice, with every shortcut on and with every one off. Results, errors, warnings and
// stored rows must be the same, and amcheck must find nothing.
#include "calls.h"

namespace {

// Written so that it also runs on 0.1.0, which lacks the first setting and must fail this test for better reasons.
constexpr const char *no_shortcuts =
    "SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'merge_history.shortcuts';"
    " SET merge_history.direct_writes = off;"
    " SET max_parallel_workers_per_gather = 0; SET max_parallel_maintenance_workers = 0";

// How a run reports them.
constexpr std::array<const char *, 3> shortcuts = {"directly", "in parallel", "skipped"};

// A failed call may have drawn any number of values.
constexpr const char *align_sequences =
    "SELECT setval(oid, (coalesce(pg_sequence_last_value(oid), 0) / 1000000 + 1) * 1000000) FROM pg_class"
    " WHERE relkind = 'S' AND relnamespace = 'public'::regnamespace";

struct Outcome {
    std::string error;  // its SQLSTATE
    Lines result;
    Lines stored;
};

struct Plan {
    RandomTable table;
    std::vector<Step> steps;
    std::string settings;
};

// The table, its companions, and what its indexes find.
Lines stored_rows(pq::Connection &connection, const RandomTable &table) {
    Lines queries{"SELECT t::text FROM t"};
    for (const std::string &companion : lines_of(
             connection.exec("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename ~ '^t_'"))) {
        queries.push_back("SELECT tableoid::regclass::text || (to_jsonb(c) - 'merge_history_time')::text FROM " +
                          companion + " c");
    }
    for (const std::string &probe : table.probes) {
        queries.push_back("SELECT " + pq::literal(probe) + " || ': ' || count(*) FROM t WHERE " + probe);
    }
    return lines_of(connection.exec("SET LOCAL enable_seqscan = off; " + join(queries, " UNION ALL ")));
}

// `reports` gains what the runs say of how they worked.
std::vector<Outcome> play(Round &round, const Plan &plan, const std::string &settings, std::string &reports) {
    pq::Connection connection = round.database.connect();
    round.play(connection, "RESET ALL; DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    round.play(connection, join(plan.table.set_up, ";\n"));
    round.play(connection, settings + "; SET merge_history.explain = on; SET jit = off");
    std::vector<Outcome> outcomes;
    for (const Step &step : plan.steps) {
        round.play(connection, step.prepare);
        connection.take_notices();
        Outcome &outcome = outcomes.emplace_back();
        try {
            outcome.result = lines_of(round.play(connection, step.call));
        } catch (const pq::Error &error) {
            const std::string kind = error.sqlstate().substr(0, 2);
            // Anything but a refusal of the bad values is a fault, even if both sides have it.
            if (!step.may_fail || (kind != "22" && kind != "23")) {
                throw;
            }
            outcome.error = error.sqlstate();
        }
        const std::string notices = connection.take_notices();
        expect(!notices.contains("WARNING"), "a warning: " + notices);
        reports += notices;
        outcome.stored = stored_rows(connection, plan.table);
        round.play(connection, align_sequences);
    }
    connection.exec("RESET ALL");
    expect_sound_storage(connection);
    return outcomes;
}

// Returns the reports of the runs with shortcuts.
std::string compare(Round &round, const Plan &plan) {
    std::string reports;
    const std::vector<Outcome> wanted = play(round, plan, plan.settings + "; " + no_shortcuts, reports);
    for (const char *shortcut : shortcuts) {
        expect(!reports.contains(shortcut), "a shortcut was taken: " + reports);
    }
    const std::vector<Outcome> got = play(round, plan, plan.settings, reports);
    for (std::size_t step = 0; step < got.size(); ++step) {
        const std::string where = " of step " + std::to_string(step) + ", " + plan.steps[step].call;
        expect_equal("'" + got[step].error + "'", "'" + wanted[step].error + "'", "the error" + where);
        expect_same_lines(got[step].result, wanted[step].result, "the result" + where);
        expect_same_lines(got[step].stored, wanted[step].stored, "the stored rows" + where);
    }
    return reports;
}

// With these, small tables cross the thresholds that depend on settings.
constexpr const char *eager_workers =
    "SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 1; SET parallel_tuple_cost = 0";
constexpr const char *little_memory = "SET maintenance_work_mem = '1MB'; SET work_mem = '64kB'";

Plan random_plan(Round &round, int rows, const std::string &settings, bool special) {
    Random &random = round.random;
    const auto kind = random.pick<Kind>({Kind::plain, Kind::history, Kind::history, Kind::events});
    const RandomTable table =
        random_table(random, kind, special && random.percent(50), round.database.connect().major_version());
    return {table, (special ? special_steps : everyday_steps)(random, table, rows), settings};
}

int near(Random &random, const std::vector<int> &thresholds) {
    const int threshold = random.pick(thresholds);
    return threshold + random.below(3) - 1;
}

// Batches of the filter and of the packer, and the most keys that are always looked up.
template <bool special>
void few_rows(Round &round) {
    const int rows = near(round.random, {2, 32, 64, 100, 128});
    compare(round, random_plan(round, rows, round.random.percent(60) ? eager_workers : "", special));
}

// Batches of look-ups and of writes, and the number of new rows from which workers make index entries.
template <bool special>
void many_rows(Round &round) {
    const int rows = near(round.random, {1'000, 2'048, 4'000, 4'002});
    compare(round,
            random_plan(round, rows,
                        round.random.pick<std::string>({"SET parallel_setup_cost = 400", eager_workers, little_memory}),
                        special));
}

template <bool special>
void spilled(Round &round) {
    const std::string reports =
        compare(round, random_plan(round, 25'000, std::string(little_memory) + "; " + eager_workers, special));
    expect(reports.contains("spill"), "no run spilled: " + reports);
}

void lasting_source(Round &round) {
    Random &random = round.random;
    const auto kind = random.pick<Kind>({Kind::plain, Kind::history});
    const RandomTable table = random_table(random, kind, random.percent(30), round.database.connect().major_version());
    // Or VACUUM FULL would run the table's mislabelled functions in workers.
    const std::string settings = "SET max_parallel_maintenance_workers = 0; ";
    compare(round, {table, lasting_steps(random, table, 600), settings + (random.percent(30) ? eager_workers : "")});
}

// Or else the other cases could be comparing SQL with SQL.
void shortcuts_are_taken(Round &round) {
    const RandomTable table{Kind::history,
                            false,
                            {"CREATE TABLE t (id int, c1 int); SELECT merge_history.register('t', key => '{id}')"},
                            {{"c1", "v", ""}},
                            {}};
    std::string reports = compare(round, {table, everyday_steps(round.random, table, 1'000), eager_workers});
    reports += compare(round, {table, lasting_steps(round.random, table, 600), ""});
    for (const char *shortcut : shortcuts) {
        expect(reports.contains(shortcut), std::string("no run says: ") + shortcut + ": " + reports);
    }
}

}  // namespace

int main(int argc, char **argv) {
    return run_cases(argc, argv, "differential",
                     {{"shortcuts_are_taken", shortcuts_are_taken},
                      {"few_rows", few_rows<false>, 120},
                      {"many_rows", many_rows<false>, 12},
                      {"spilled", spilled<false>, 1},
                      {"lasting_source", lasting_source, 30},
                      {"special_few_rows", few_rows<true>, 60},
                      {"special_many_rows", many_rows<true>, 6},
                      {"special_spilled", spilled<true>, 1}});
}
