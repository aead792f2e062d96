// Another connection sees a run's phase and counts in pg_stat_activity, and on request the run says how it worked.
#include "staged_run.h"

namespace {

void phases_and_counts(Round &round) {
    StagedRun run(round);
    for (const Stage &stage : all_stages()) {
        run.start_and_catch(stage);
        const Progress seen = run.progress();
        const std::string counts = " while " + stage.phase + ": " + std::to_string(seen.read) + " read, " +
                                   std::to_string(seen.written) + " written";
        if (stage.phase == "waiting") {
            expect(seen.read == 0 && seen.written == 0, "counts" + counts);
        } else if (stage.phase == "writing") {
            expect(seen.read >= StagedRun::rows && seen.written > 0, "counts" + counts);
        } else if (stage.phase != "matching") {
            expect(seen.read > 0 && seen.written == 0, "counts" + counts);
        }
        run.abandon();
    }
}

std::string shown_query(StagedRun &run) {
    return run.watcher().text("SELECT query FROM pg_stat_activity WHERE pid = $1",
                              {std::to_string(run.runner().backend_pid())});
}

void statement_stays_visible(Round &round) {
    StagedRun run(round);
    run.start_and_catch({"reading"});
    expect(shown_query(run).starts_with(run.statement()), "the activity lacks the statement: " + shown_query(run));
    expect_equal(run.release(), "none", "the run's error");
    expect_equal(shown_query(run), run.statement(), "the activity after the run");
}

// pg_stat_activity cuts a statement off at track_activity_query_size, and the progress must not go with it.
void long_statement(Round &round) {
    StagedRun run(round);
    run.pad_statement(5000);
    run.start_and_catch({"reading"});
    expect(run.progress().read > 0, "no progress in " + shown_query(run));
    run.abandon();
}

void explanation(Round &round) {
    StagedRun run(round);
    const auto notices_with = [&](const std::string &settings) {
        run.start({}, settings);
        expect_equal(run.release(), "none", "the run's error");
        run.runner().exec("ROLLBACK");
        return run.runner().take_notices();
    };
    expect_equal(notices_with(""), "", "the notices of a run that was not asked");

    const std::string explained = notices_with("SET LOCAL merge_history.explain = on");
    const std::string rows = std::to_string(StagedRun::rows) + " rows";
    Lines wanted{"read " + rows, "scanned " + rows, "spilled", " ms"};
    for (const Stage &stage : all_stages()) {
        wanted.push_back(stage.phase + " ");
    }
    for (const std::string &part : wanted) {
        expect(explained.contains(part), std::string(part).append(" is not in ").append(explained));
    }
}

}  // namespace

int main(int argc, char **argv) {
    return run_cases(argc, argv, "progress",
                     {{"phases_and_counts", phases_and_counts},
                      {"statement_stays_visible", statement_stays_visible},
                      {"long_statement", long_statement},
                      {"explanation", explanation}});
}
