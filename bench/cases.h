// What the benchmark runs: for each case its tables, its contenders and its goals.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "script.h"

enum class Role {
    subject,      // the call that the case's goals are about
    other_entry,  // the same run through the function, with all its rows fetched
    peer
};

struct Contender {
    std::string name;
    std::string script;
    Role role = Role::peer;
    Variables variables{};  // replace the case's
    std::string prepare{};  // untimed, for a peer that cannot work on the shared table
    int first_version = 15;
    int last_version = 99;
    bool far_behind = false;  // a familiar peer that is never the fastest
};

// The subject's time, per row or per call, may be at most `limit` times that of the case `baseline`.
struct Growth {
    std::string baseline;
    double limit;
    bool per_row;
};

struct Case {
    std::string name;
    std::string title;
    long rows = 0;
    double goal = 0;  // the fastest peer's time over the subject's; 0 for none
    std::optional<Growth> growth{};
    bool default_settings = false;
    Variables variables{};                // "check" is a query whose result all contenders must share
    std::vector<std::string> setup{};     // steps; cases that begin alike share the work
    std::vector<Contender> contenders{};  // the subject first, and the likeliest winner first among the peers
    std::vector<std::string> recent{};    // steps before each trial, a transaction each, whose rows stay unfrozen
    int calls = 1;
    bool prepared = false;    // every contender's statements, with generic plans
    bool cached = true;       // if not, the target's rows are read from disk
    bool leader_cpu = false;  // counts the calling backend's CPU time in place of the clock's
    bool writes = true;
    bool compare_output = false;

    // At ten times the rows: run only on request, and once.
    [[nodiscard]] bool large() const { return name.starts_with("10m-"); }
    [[nodiscard]] const Contender &subject() const { return contenders.front(); }
};

constexpr long standard_rows = 1'000'000;

// The cases that the docs show.
constexpr const char *headline =
    "changed-(0|1|10|100)|first-load|lasting-.*|batch-1000|plain-batch-.*|plain-uncached|events|backfill|late-snapshot";

std::vector<Case> all_cases(long rows);
