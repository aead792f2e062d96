// A run that is cancelled, terminated, timed out or short of temporary space, in any of its phases, leaves no trace.
#include "staged_run.h"

#include <chrono>

namespace {

void signalled(Round &round, const std::string &function, const std::string &sqlstate) {
    StagedRun run(round);
    const std::string before = run.state();
    for (const Stage &stage : all_stages()) {
        run.start_and_catch(stage);
        run.watcher().exec("SELECT " + function + "(" + std::to_string(run.runner().backend_pid()) + ")");
        expect_equal(sqlstate_of([&] { run.runner().finish(); }), sqlstate, "the error while " + stage.phase);
        run.expect_no_trace(before);
    }
}

long long milliseconds_to_reach(StagedRun &run, const Stage &stage) {
    const auto started = run.start_and_catch(stage);
    const auto taken = std::chrono::steady_clock::now() - started;
    run.abandon();
    return std::chrono::ceil<std::chrono::milliseconds>(taken).count();
}

// The timeout is aimed by a rehearsal, and again whenever it strikes in another phase.
void statement_timeout(Round &round) {
    StagedRun run(round);
    const std::string before = run.state();
    for (const Stage &stage : all_stages()) {
        const bool gated = stage.phase != "matching";
        wait_until(
            [&] {
                const long long rehearsed = milliseconds_to_reach(run, stage);
                const long long timeout = gated ? 2 * rehearsed + 50 : rehearsed + 2;
                run.start(stage, "SET LOCAL statement_timeout = " + std::to_string(timeout));
                const std::string last_phase = run.watch_to_the_end();
                expect_equal(run.release(), "57014", "the error while " + last_phase);
                run.runner().exec("ROLLBACK");
                return last_phase == stage.phase;
            },
            "the timeout strikes while " + stage.phase);
        run.expect_no_trace(before);
    }
}

// The limit grows until the run fits, so that it strikes at each file that raises the run's peak.
void temp_file_limit(Round &round) {
    StagedRun run(round);
    const std::string before = run.state();
    int refusals = 0;
    for (int kilobytes = 0;; kilobytes += 200 + round.random.below(200 + kilobytes / 2)) {
        run.start({"", round.random.percent(50)}, "SET LOCAL temp_file_limit = " + std::to_string(kilobytes));
        const std::string sqlstate = run.release();
        if (sqlstate == "none") {
            break;
        }
        expect_equal(sqlstate, "53400", "the error at " + std::to_string(kilobytes) + " kB");
        run.expect_no_trace(before);
        ++refusals;
    }
    expect(refusals > 1, "the run hardly used temporary files");
}

}  // namespace

int main(int argc, char **argv) {
    return run_cases(argc, argv, "interruptions",
                     {{"cancel", [](Round &round) { signalled(round, "pg_cancel_backend", "57014"); }},
                      {"terminate", [](Round &round) { signalled(round, "pg_terminate_backend", "57P01"); }},
                      {"statement_timeout", statement_timeout},
                      {"temp_file_limit", temp_file_limit}});
}
