#include "staged_run.h"

namespace {

// A quarter of the rows stay the same, and a tenth are replaced by new keys.
constexpr int replaced = StagedRun::rows / 10;
constexpr int updated = (StagedRun::rows - replaced) * 3 / 4;

std::string gate_lock(const std::string &phase) { return "hashtext(" + pq::literal(phase) + ")"; }

std::string set_up_statements(bool partitioned, int last_new_key) {
    const std::string rows = std::to_string(StagedRun::rows);
    return "CREATE FUNCTION gate(phase text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN"
           "  PERFORM pg_advisory_lock_shared(hashtext(phase));"
           "  RETURN pg_advisory_unlock_shared(hashtext(phase)); END $$;"
           "CREATE TABLE target (id integer, amount integer, note text,"
           "  CHECK (id <> " +
           std::to_string(last_new_key) + " OR gate('writing')))" +
           (partitioned ? " PARTITION BY HASH (id);"
                          "CREATE TABLE even PARTITION OF target FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
                          "CREATE TABLE odd PARTITION OF target FOR VALUES WITH (MODULUS 2, REMAINDER 1);"
                        : ";") +
           "SELECT merge_history.register('target', key => '{id}');"
           "CALL merge_history.load('target',"
           "  'SELECT id, 0 AS amount, md5(id::text) AS note FROM generate_series(1, " +
           rows +
           ") id');"
           "CREATE TABLE staging AS SELECT id, id % 4 AS amount, md5(id::text) AS note"
           "  FROM generate_series(" +
           std::to_string(replaced + 1) + ", " + std::to_string(last_new_key) + ") id";
}

}  // namespace

const std::vector<Stage> &all_stages() {
    static const std::vector<Stage> stages{{"waiting"},  {"reading"},       {"scanning"},
                                           {"matching"}, {"writing", true}, {"writing", false}};
    return stages;
}

StagedRun::StagedRun(Round &round)
    : database_(round.database),
      runner_(database_.connect()),
      watcher_(database_.connect()),
      gatekeeper_(database_.connect()) {
    watcher_.exec(set_up_statements(round.random.percent(30), rows + replaced));
    const std::string gated_key = std::to_string(rows - round.random.below(rows / 4));
    statement_ =
        std::string(round.random.percent(50) ? "CALL merge_history.load" : "SELECT count(*) FROM merge_history.merge") +
        "('target', $$SELECT * FROM staging WHERE id <> " + gated_key + " OR gate('reading')$$, scope => $$id <> " +
        gated_key + " OR gate('scanning')$$)";
}

void StagedRun::start(const Stage &stage, const std::string &settings) {
    gatekeeper_.exec("BEGIN");
    if (stage.phase == "waiting") {
        gatekeeper_.exec("CALL merge_history.load('target', 'SELECT 0 AS id', missing => 'keep')");
    } else if (!stage.phase.empty()) {
        gatekeeper_.exec("SELECT pg_advisory_xact_lock(" +
                         gate_lock(stage.phase == "matching" ? "writing" : stage.phase) + ")");
    }
    runner_.exec(
        "BEGIN; SET LOCAL maintenance_work_mem = '1MB'; SET LOCAL work_mem = '1MB';"
        "SET LOCAL merge_history.find_rows = scan;"
        "SET LOCAL merge_history.direct_writes = " +
        std::string(stage.direct_writes ? "on;" : "off;") + settings);
    runner_.send(statement_);
}

bool StagedRun::reaches(const Stage &stage) {
    Progress seen;
    const bool in_passing = stage.phase == "matching";
    wait_until(
        [&] {
            seen = progress();
            return seen.blocked || (in_passing && seen.phase == stage.phase) || !runner_.busy();
        },
        "the run is " + stage.phase);
    if (seen.blocked && !in_passing) {
        expect_equal(progress().phase, stage.phase, "the phase at the gate");
    }
    return in_passing ? seen.phase == stage.phase : seen.blocked;
}

Progress StagedRun::progress() {
    const pq::Result activity = watcher_.exec(
        R"(SELECT wait_event IN ('advisory', 'object'), shown[1], coalesce(shown[2], '0'), coalesce(shown[3], '0')
           FROM pg_stat_get_activity($1::integer),
                regexp_match(query, '/\* merge_history: (\w+), (\d+) read, (\d+) written \*/$') shown)",
        {std::to_string(runner_.backend_pid())});
    return {activity.text(0, 1), activity.number(0, 2), activity.number(0, 3), activity.text(0, 0) == "t"};
}

std::string StagedRun::release() {
    gatekeeper_.exec("ROLLBACK");
    return sqlstate_of([&] { runner_.finish(); });
}

std::string StagedRun::state() {
    return watcher_.text(
        "SELECT (SELECT count(*) || ' rows ' || sum(hashtextextended(t::text, 0)) FROM target t) ||"
        " (SELECT string_agg(r::text, '' ORDER BY run_id) FROM merge_history.runs r"
        "  WHERE target = 'target'::regclass)");
}

void StagedRun::expect_run_works(const std::string &ending) {
    start({});
    expect_equal(release(), "none", "the error of an undisturbed run");
    expect_same_lines(lines_of(runner_.exec("SELECT inserted, updated, expired FROM merge_history.runs"
                                            " WHERE target = 'target'::regclass AND run_id = 2")),
                      {join({std::to_string(replaced), std::to_string(updated), std::to_string(replaced)}, "|")},
                      "the counts of an undisturbed run");
    runner_.exec(ending);
}

void StagedRun::reconnect() {
    for (pq::Connection *connection : {&runner_, &watcher_, &gatekeeper_}) {
        if (sqlstate_of([&] { connection->exec("ROLLBACK"); }) != "none") {
            wait_until([&] { return sqlstate_of([&] { *connection = database_.connect(); }) == "none"; },
                       "the server takes connections");
        }
    }
}

void StagedRun::expect_no_trace(const std::string &state_before) {
    reconnect();
    expect_equal(state(), state_before, "the table and the log");
    // A terminated backend removes its files after its client has heard of it.
    wait_until([&] { return watcher_.number("SELECT count(*) FROM pg_ls_tmpdir()") == 0; },
               "no temporary file is left");
    expect_sound_storage(watcher_);
    expect_run_works("ROLLBACK");
}

std::chrono::steady_clock::time_point StagedRun::start_and_catch(const Stage &stage) {
    std::chrono::steady_clock::time_point started;
    wait_until(
        [&] {
            start(stage);
            started = std::chrono::steady_clock::now();
            if (reaches(stage)) {
                return true;
            }
            const std::string sqlstate = release();
            expect(stage.phase == "matching" && sqlstate == "none", "the run ended unseen, with the error " + sqlstate);
            runner_.exec("ROLLBACK");
            return false;
        },
        "the run is seen " + stage.phase);
    return started;
}

std::string StagedRun::watch_to_the_end() {
    std::string last_phase;
    wait_until(
        [&] {
            const std::string phase = progress().phase;
            last_phase = phase.empty() ? last_phase : phase;
            return !runner_.busy();
        },
        "the run ends");
    return last_phase;
}

void StagedRun::abandon() {
    watcher_.exec("SELECT pg_cancel_backend(" + std::to_string(runner_.backend_pid()) + ")");
    expect_equal(sqlstate_of([&] { runner_.finish(); }), "57014", "the error of a cancelled run");
    reconnect();
}

void StagedRun::await_disconnection() {
    for (pq::Connection *connection : {&runner_, &watcher_, &gatekeeper_}) {
        wait_until([&] { return PQconsumeInput(connection->raw()) == 0; }, "the server drops its connections");
    }
}
