// A random table "t", made of the things that a path below SQL could treat differently from SQL.
#pragma once

#include "harness.h"

enum class Kind { plain, history, events };

// In the expressions, `id` is the key and `v` a small number that differs when the row has changed.
struct SourceColumn {
    std::string name;
    std::string value;
    std::string bad_value;  // one that the table refuses, at least in two rows; or empty
};

struct RandomTable {
    Kind kind;
    bool ordered;  // by the column `at`
    Lines set_up;
    std::vector<SourceColumn> columns;
    Lines probes;  // conditions that are answered by an index which amcheck cannot check
};

std::string replace_all(std::string text, const std::string &from, const std::string &to);

// Its first column, c1, is an integer that holds `v`.
RandomTable random_table(Random &random, Kind kind, bool with_untracked, int major_version);
