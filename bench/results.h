// The figures of one PostgreSQL version, kept in a TSV file, and the ratios that follow from them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cases.h"
#include "trial.h"

struct Result {
    std::string case_name;
    std::string contender;
    long rows = 0;
    int trials = 0;
    Measurement measured;
};

class Results {
public:
    // Reads the version's file in `folder`, if there is one.
    Results(const std::filesystem::path &folder, int version);

    // Drops the figures of another machine or release, which would not compare with new ones.
    void measure_on(const std::string &machine);
    // Replaces these contenders' figures, and drops those that were taken at another size or whose contender is gone.
    void record(const Case &c, const std::vector<Result> &fresh);
    void save() const;

    [[nodiscard]] int version() const { return version_; }
    [[nodiscard]] const std::string &machine() const { return machine_; }
    [[nodiscard]] bool empty() const { return results_.empty(); }

    [[nodiscard]] const Result *find(const std::string &case_name, const std::string &contender) const;
    [[nodiscard]] const Result *subject(const Case &c) const { return find(c.name, c.subject().name); }
    // Fastest first; those that were cut off last.
    [[nodiscard]] std::vector<const Result *> peers(const Case &c) const;
    [[nodiscard]] std::optional<double> ratio(const Case &c) const;
    [[nodiscard]] std::optional<double> growth(const Case &c) const;

private:
    std::filesystem::path file_;
    int version_;
    std::string machine_;
    std::vector<Result> results_;
};
