// A run that is large enough to spill, and that a test can catch in each of its phases.
#pragma once

#include "harness.h"

#include <chrono>

struct Stage {
    std::string phase;  // as pg_stat_activity names it
    bool direct_writes = true;
};

// In the order in which a run passes them, with `writing` once for each writer.
const std::vector<Stage> &all_stages();

struct Progress {
    std::string phase;  // empty if the connection shows none
    long long read = 0;
    long long written = 0;
    bool blocked = false;  // it waits for a lock
};

// The run calls a gate function from its source, its scope and a constraint of the target. A
// closed gate is an advisory lock, which holds the run in that phase. No code of the user's runs
// while it is matching, so there it can only be seen in passing.
class StagedRun {
public:
    static constexpr int rows = 40'000;

    explicit StagedRun(Round &round);

    // Sends the run. It gets no further than `stage`, or from `matching` than the writing gate.
    void start(const Stage &stage, const std::string &settings = "");
    // Starts the run, again if need be, until it is seen at `stage`. Returns when the last attempt began.
    std::chrono::steady_clock::time_point start_and_catch(const Stage &stage);
    // Returns the last phase that was seen.
    std::string watch_to_the_end();
    Progress progress();
    // Lets the run go on. Returns the SQLSTATE with which it ends, or "none".
    std::string release();
    void abandon();
    void await_disconnection();

    // A digest of the target and of its runs in the log.
    std::string state();
    // Plays the run to its end with the gates open and checks its counts, then ends the
    // transaction with `ending`.
    void expect_run_works(const std::string &ending);
    // After a fault: the state is as before, the storage sound, no temporary file left, and the next run works.
    void expect_no_trace(const std::string &state_before);
    // Replaces the connections that a fault has closed.
    void reconnect();

    pq::Connection &runner() { return runner_; }
    pq::Connection &watcher() { return watcher_; }
    void pad_statement(std::size_t length) { statement_ += " -- " + std::string(length, 'x'); }
    [[nodiscard]] const std::string &statement() const { return statement_; }

private:
    bool reaches(const Stage &stage);

    const pq::ScratchDatabase &database_;
    pq::Connection runner_;
    pq::Connection watcher_;
    pq::Connection gatekeeper_;
    std::string statement_;
};
