// A run as the models see it: what is asked, and what must come of it.
#pragma once

#include "table.h"

#include <map>
#include <set>

using ColumnSet = std::vector<bool>;  // by column position

struct SourceRow {
    Key key = 0;
    Row values;
    bool deletes = false;  // it meets `delete_when`
};

struct Run {
    std::vector<SourceRow> rows;  // in the order in which they are read
    ColumnSet supplied;
    std::string missing;                // empty: the default
    std::optional<Value> scope_region;  // only rows of this region can be missing
    std::optional<double> max_missing;
    bool last_duplicate_wins = false;
    bool skip_nulls = false;
    std::optional<Instant> effective_at;
    std::optional<long long> run_id;
    bool dry_run = false;
};

// Stands for a value from a sequence until the table has shown which it is.
constexpr Value fresh_value = -2;

struct Change {
    std::string action;
    Key key = 0;
    std::optional<Row> old_row;
    std::optional<Row> new_row;
    std::optional<ColumnSet> changed;
};

struct Outcome {
    // Not empty if the run must be refused: the SQLSTATE of each reason that there is.
    std::set<std::string> refusals;
    long long run_id = 0;
    std::vector<Change> changes;
    int unchanged = 0;
    int stale = 0;

    [[nodiscard]] int count(const std::string &action) const {
        int found = 0;
        for (const Change &change : changes) {
            found += change.action == action ? 1 : 0;
        }
        return found;
    }
};

struct StoredVersion {
    Row row;
    Lifetime lifetime;
};

// Where a row stands by `order_column` and `tiebreak_column`. NULL sorts first.
using Position = std::pair<Value, Value>;

inline Position position_of(const Table &table, const Row &row) {
    const auto order = table.find(Column::Role::order);
    const auto tiebreak = table.find(Column::Role::tiebreak);
    return {order ? row[*order] : 0, tiebreak ? row[*tiebreak] : 0};
}

// The columns that a source can have, and in which the rows differ.
inline ColumnSet differences(const Table &table, const Row &before, const Row &after) {
    ColumnSet differing(before.size());
    for (std::size_t i = 0; i < before.size(); ++i) {
        differing[i] = before[i] != after[i] && table.columns[i].role != Column::Role::generated;
    }
    return differing;
}
