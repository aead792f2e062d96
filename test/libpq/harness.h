// What every test program shares: seeded cases, their command line, and assertions.
#pragma once

#include "connection.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

// Written out, since the standard distributions differ between libraries and a seed must not.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t next();
    int below(int limit) { return static_cast<int>(next() % static_cast<std::uint64_t>(limit)); }
    bool percent(int chance) { return below(100) < chance; }

    template <typename T>
    T pick(const std::vector<T> &items) {
        return items[next() % items.size()];
    }
    template <typename T>
    void shuffle(std::vector<T> &items) {
        for (std::size_t left = items.size(); left > 1; --left) {
            std::swap(items[left - 1], items[next() % left]);
        }
    }

private:
    std::uint64_t state_;
};

// One round of a case. It starts with an empty schema `public`.
struct Round {
    const pq::ScratchDatabase &database;
    Random random;
    bool soak;
    // What play() has sent: a psql script that is saved when the round fails.
    std::string script;
    // The server is a Citus coordinator, and the property tests distribute their table, in the schema `distributed`.
    bool distributed = false;

    pq::Result play(pq::Connection &connection, const std::string &sql);
};

struct Case {
    std::string name;
    std::function<void(Round &)> body;
    int rounds = 1;  // each with the next seed
};

// The whole of a test's main(). Usage: PROGRAM [--seed N] [--soak] [--distributed] [CASE]
int run_cases(int argc, char **argv, const std::string &program, const std::vector<Case> &cases);

using Lines = std::vector<std::string>;
using Where = std::source_location;

std::string join(const Lines &parts, const std::string &separator);
// A line per row, with '|' between the values and NULL spelled out.
Lines lines_of(const pq::Result &result);
// The SQLSTATE with which `action` fails, or "none".
std::string sqlstate_of(const std::function<void()> &action);

void expect(bool condition, const std::string &what, Where where = Where::current());
void expect_equal(const std::string &got, const std::string &wanted, const std::string &what,
                  Where where = Where::current());
void expect_equal(long long got, long long wanted, const std::string &what, Where where = Where::current());
// In any order, repeats counted.
void expect_same_lines(Lines got, Lines wanted, const std::string &what, Where where = Where::current());
// Polls until the condition holds. The time limit only keeps a broken test from hanging.
void wait_until(const std::function<bool()> &condition, const std::string &what, Where where = Where::current());

// amcheck on every table and B-tree of the schemas `public` and `merge_history`.
void expect_sound_storage(pq::Connection &connection);
void expect_sound_history(pq::Connection &connection, const std::string &table);
