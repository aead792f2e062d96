// A crash in any phase of a run leaves no trace of it, and a committed run survives one. This stops the server, so it
// runs only against the throwaway one of scripts/with-server.sh.
#include "staged_run.h"

#include <csignal>
#include <cstdlib>
#include <iostream>

namespace {

constexpr int skipped = 77;

bool server_is_throwaway() {
    const char *home = std::getenv("SERVER_HOME");
    const char *data = std::getenv("PGDATA");
    return home != nullptr && data != nullptr && data == std::string(home) + "/data" &&
           pq::Connection().text("SHOW data_directory") == data;
}

void crash(StagedRun &run, bool kill_backend) {
    // A commit flushes the WAL before it, so that recovery has the run's unfinished writes to replay.
    run.watcher().exec("CREATE TABLE flush (); DROP TABLE flush");
    if (kill_backend) {
        expect(kill(run.runner().backend_pid(), SIGKILL) == 0, "could not kill the run's backend");
    } else {
        expect(std::system("pg_ctl restart --silent --mode=immediate") == 0, "could not restart the server");
    }
    run.await_disconnection();
}

void during_a_run(Round &round) {
    StagedRun run(round);
    const std::string before = run.state();
    bool kill_backend = round.random.percent(50);
    for (const Stage &stage : all_stages()) {
        run.start_and_catch(stage);
        crash(run, kill_backend);
        run.expect_no_trace(before);
        kill_backend = !kill_backend;
    }
}

// The pages of the table and its indexes are still in shared buffers, so all of it must come from the WAL.
void after_a_commit(Round &round) {
    StagedRun run(round);
    run.expect_run_works("COMMIT");
    const std::string committed = run.state();
    crash(run, round.random.percent(50));
    run.reconnect();
    expect_equal(run.state(), committed, "the table and the log");
    expect_sound_storage(run.watcher());
    expect_sound_history(run.watcher(), "target");
}

}  // namespace

int main(int argc, char **argv) {
    bool allowed = false;
    if (sqlstate_of([&] { allowed = server_is_throwaway(); }) == "none" && !allowed) {
        std::cout << "skipped: this is not a server of scripts/with-server.sh\n";
        return skipped;
    }
    if (!allowed) {
        return EXIT_FAILURE;
    }
    return run_cases(argc, argv, "crashes", {{"during_a_run", during_a_run}, {"after_a_commit", after_a_commit}});
}
