#include "harness.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <format>
#include <fstream>
#include <iterator>
#include <print>
#include <ranges>
#include <stdexcept>
#include <thread>

namespace {

constexpr int soak_factor = 20;
constexpr int distributed_divisor = 5;

struct Options {
    std::uint64_t seed = 1;
    bool soak = false;
    bool distributed = false;
    std::string only_case;
};

Options parse_options(const Lines &arguments, const std::vector<Case> &cases) {
    Options options;
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const std::string &argument = arguments[i];
        if (argument == "--soak") {
            options.soak = true;
        } else if (argument == "--distributed") {
            options.distributed = true;
        } else if (argument == "--seed" && i + 1 < arguments.size()) {
            options.seed = std::stoull(arguments[++i]);
        } else if (std::ranges::any_of(cases, [&](const Case &known) { return known.name == argument; })) {
            options.only_case = argument;
        } else {
            std::string usage = "usage: " + arguments[0] + " [--seed N] [--soak] [--distributed] [CASE]\ncases:";
            for (const Case &known : cases) {
                usage += " " + known.name;
            }
            throw std::invalid_argument(usage);
        }
    }
    return options;
}

bool run_case(const Case &test, const Options &options, const std::string &program,
              const pq::ScratchDatabase &database) {
    const int usual_rounds = options.distributed ? std::max(1, test.rounds / distributed_divisor) : test.rounds;
    const std::uint64_t rounds = static_cast<std::uint64_t>(usual_rounds) * (options.soak ? soak_factor : 1);
    for (std::uint64_t seed = options.seed; seed < options.seed + rounds; ++seed) {
        Round round{database, Random(seed), options.soak, "", options.distributed};
        try {
            // Citus has objects of its own in `public`.
            database.connect().exec(options.distributed
                                        ? "DROP SCHEMA IF EXISTS distributed CASCADE; CREATE SCHEMA distributed"
                                        : "DROP SCHEMA public CASCADE; CREATE SCHEMA public");
            test.body(round);
        } catch (const std::exception &error) {
            std::println("FAILED {}: {}", test.name, error.what());
            std::println("repeat with: {} --seed {}{}{} {}", program, seed, options.soak ? " --soak" : "",
                         options.distributed ? " --distributed" : "", test.name);
            if (!round.script.empty()) {
                const std::string file = program + "." + test.name + ".failed.sql";
                std::ofstream(file) << round.script;
                std::println("its statements are in {}", file);
            }
            return false;
        }
    }
    std::println("ok {} (rounds: {})", test.name, rounds);
    return true;
}

// A few of the sorted `lines` that the sorted `others` lack.
std::string sample_of_difference(const std::string &label, const Lines &lines, const Lines &others) {
    constexpr std::size_t most_lines = 6;
    constexpr std::size_t longest_line = 400;
    Lines difference;
    std::ranges::set_difference(lines, others, std::back_inserter(difference));
    std::string sample = "\n  " + std::to_string(difference.size()) + " " + label;
    difference.resize(std::min(difference.size(), most_lines));
    for (const std::string &line : difference) {
        sample += "\n    " + line.substr(0, longest_line);
    }
    return sample;
}

}  // namespace

// SplitMix64: neighbouring seeds give unrelated sequences.
std::uint64_t Random::next() {
    state_ += 0x9e3779b97f4a7c15U;
    std::uint64_t mixed = (state_ ^ (state_ >> 30U)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31U);
}

pq::Result Round::play(pq::Connection &connection, const std::string &sql) {
    script += sql + ";\n";
    return connection.exec(sql);
}

int run_cases(int argc, char **argv, const std::string &program, const std::vector<Case> &cases) {
    try {
        const Options options = parse_options(Lines(argv, std::next(argv, argc)), cases);
        // A new database would not be part of the cluster.
        const pq::ScratchDatabase database(options.distributed ? "" : program);
        if (!options.distributed) {
            database.connect().exec("CREATE SCHEMA amcheck; CREATE EXTENSION amcheck SCHEMA amcheck");
        }
        bool passed = true;
        for (const Case &test : cases) {
            if (options.only_case.empty() || options.only_case == test.name) {
                passed = run_case(test, options, program, database) && passed;
                std::fflush(stdout);
            }
        }
        return passed ? 0 : 1;
    } catch (const std::exception &error) {
        std::println(stderr, "{}", error.what());
        return 2;
    }
}

std::string join(const Lines &parts, const std::string &separator) {
    return parts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

Lines lines_of(const pq::Result &result) {
    Lines lines;
    for (int row = 0; row < result.rows(); ++row) {
        std::string &line = lines.emplace_back();
        for (int column = 0; column < result.columns(); ++column) {
            line += column > 0 ? "|" : "";
            line += result.is_null(row, column) ? "NULL" : result.text(row, column);
        }
    }
    return lines;
}

std::string sqlstate_of(const std::function<void()> &action) {
    try {
        action();
        return "none";
    } catch (const pq::Error &error) {
        return error.sqlstate();
    }
}

void expect(bool condition, const std::string &what, Where where) {
    if (!condition) {
        throw std::runtime_error(std::format("{}:{}: {}", where.file_name(), where.line(), what));
    }
}

void expect_equal(const std::string &got, const std::string &wanted, const std::string &what, Where where) {
    expect(got == wanted, what + ": got " + got + ", wanted " + wanted, where);
}

void expect_equal(long long got, long long wanted, const std::string &what, Where where) {
    expect_equal(std::to_string(got), std::to_string(wanted), what, where);
}

void expect_same_lines(Lines got, Lines wanted, const std::string &what, Where where) {
    std::ranges::sort(got);
    std::ranges::sort(wanted);
    if (got != wanted) {
        expect(false,
               what + sample_of_difference("unexpected", got, wanted) + sample_of_difference("lacking", wanted, got),
               where);
    }
}

void wait_until(const std::function<bool()> &condition, const std::string &what, Where where) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (!condition()) {
        expect(std::chrono::steady_clock::now() < deadline, "gave up waiting until " + what, where);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void expect_sound_storage(pq::Connection &connection) {
    const std::string ours = " relnamespace::regnamespace::text IN ('public', 'merge_history')";
    connection.exec(
        "SELECT amcheck.bt_index_parent_check(oid, heapallindexed => true)"
        " FROM pg_class WHERE relkind = 'i' AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree') AND" +
        ours);
    expect_same_lines(lines_of(connection.exec("SELECT relname, msg FROM (SELECT oid, relname FROM pg_class"
                                               " WHERE relkind = 'r' AND" +
                                               ours + " OFFSET 0) c, amcheck.verify_heapam(oid, check_toast => true)")),
                      {}, "damage that amcheck finds");
}

void expect_sound_history(pq::Connection &connection, const std::string &table) {
    expect_same_lines(lines_of(connection.exec("SELECT * FROM merge_history.verify($1)", {table})), {},
                      "problems that verify finds in " + table);
}
