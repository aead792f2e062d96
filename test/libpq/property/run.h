// A run as the models see it: what is asked, and what must come of it.
#pragma once

#include "table.h"

#include <map>
#include <set>

using ColumnSet = std::vector<bool>;  // by column position

// In a source row: a field that is absent, or that holds the `skip_value`.
constexpr Value skipped_value = -3;

struct SourceRow {
    Key key = 0;
    Row values;
    bool deletes = false;         // it meets `delete_when`
    Instant snapshot = 0;         // in an archive
    bool follows_delete = false;  // in its batch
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
    bool as_json = false;  // passed as `rows`
    std::string keys;
    std::string absent_columns;
    bool archive = false;
    bool restate = false;
    std::optional<Instant> effective_until;

    [[nodiscard]] bool has_deletes() const;
    [[nodiscard]] bool looks_for_missing(const Table &table) const;
    [[nodiscard]] bool is_whole_snapshot(const Table &table) const;
    // NULL in all of its two or more columns.
    [[nodiscard]] bool is_empty(const SourceRow &row) const;
    // Whether the row leaves that column as it is.
    [[nodiscard]] bool skips(const Table &table, const Row &values, std::size_t column) const;
    // The row that `values` make of `stored`, which is null where there is nothing to keep.
    [[nodiscard]] Row laid_over(const Table &table, const Row &values, const Row *stored) const;
    // The runs that it stands for, in order of time: itself, unless it is an archive.
    [[nodiscard]] std::vector<Run> snapshots() const;
};

// Stands for a value from a sequence until the table has shown which it is.
constexpr Value fresh_value = -2;

struct Change {
    std::string action;
    Key key = 0;
    std::optional<Row> old_row;
    std::optional<Row> new_row;
    std::optional<ColumnSet> changed;
    std::optional<Row> tombstone = std::nullopt;
    std::optional<Instant> dated = std::nullopt;  // the row's own time
    ColumnSet given = {};                         // the columns that the source row did not skip
};

struct Outcome {
    // Not empty if the run must be refused: the SQLSTATE of each reason that there is.
    std::set<std::string> refusals;
    long long run_id = 0;
    std::vector<Change> changes;
    int unchanged = 0;
    int stale = 0;
    std::vector<SourceRow> deletes;  // to be remembered

    [[nodiscard]] int count(const std::string &action) const {
        int found = 0;
        for (const Change &change : changes) {
            found += change.action == action ? 1 : 0;
        }
        return found;
    }
};

// What `load` makes of each snapshot of the run, up to the first that must be refused.
std::vector<Outcome> outcomes_of(const Run &run, const std::function<Outcome(const Run &)> &load);

struct StoredVersion {
    Row row;
    Lifetime lifetime;
};

// Where a row stands by `order_column` and `tiebreak_column`. NULL sorts first.
using Position = std::pair<Value, Value>;

Position position_of(const Table &table, const Row &row);

// The columns that a source can have, and in which the rows differ.
ColumnSet differences(const Table &table, const Row &before, const Row &after);
bool differ_where_tracked(const Table &table, const Row &before, const Row &after);

// What as_of shows of these versions.
std::vector<Row> rows_at(const Layout &layout, const std::vector<StoredVersion> &versions, Instant at);
