#include "run.h"

#include <algorithm>

bool Run::has_deletes() const {
    return std::ranges::any_of(rows, [](const SourceRow &row) { return row.deletes; });
}

bool Run::looks_for_missing(const Table &table) const {
    if (!missing.empty()) {
        return missing != "keep";
    }
    return table.layout && !table.layout->event_time && !as_json && !effective_until;
}

bool Run::is_whole_snapshot(const Table &table) const {
    return looks_for_missing(table) && !scope_region && (keys.empty() || keys == "all");
}

bool Run::is_empty(const SourceRow &row) const {
    for (std::size_t i = 0; i < supplied.size(); ++i) {
        if (supplied[i] && row.values[i] != null_value) {
            return false;
        }
    }
    return !row.deletes && std::ranges::count(supplied, true) > 1;
}

bool Run::skips(const Table &table, const Row &values, std::size_t column) const {
    const Column &described = table.columns[column];
    if (!supplied[column]) {
        return absent_columns != "null" || !described.is_data() || described.takes_fresh_values();
    }
    return values[column] == skipped_value || (skip_nulls && values[column] == null_value);
}

Row Run::laid_over(const Table &table, const Row &values, const Row *stored) const {
    Row row = values;
    for (std::size_t i = 0; i < row.size(); ++i) {
        const Column &column = table.columns[i];
        if (!skips(table, values, i)) {
            row[i] = supplied[i] ? values[i] : null_value;
        } else if (stored != nullptr && column.role != Column::Role::inferred) {
            row[i] = (*stored)[i];
        } else if (!supplied[i] || values[i] == skipped_value) {
            row[i] = column.from_sequence() ? fresh_value : column.default_value;
        }
    }
    table.compute_generated(row);
    return row;
}

std::vector<Run> Run::snapshots() const {
    if (!archive) {
        return {*this};
    }
    Run options = *this;
    options.rows.clear();
    options.archive = false;
    std::map<Instant, Run> by_time;
    for (const SourceRow &row : rows) {
        by_time.emplace(row.snapshot, options).first->second.rows.push_back(row);
    }
    std::vector<Run> runs;
    for (auto &[time, run] : by_time) {
        run.effective_at = time;
        runs.push_back(run);
    }
    return runs;
}

std::vector<Outcome> outcomes_of(const Run &run, const std::function<Outcome(const Run &)> &load) {
    std::vector<Outcome> outcomes;
    for (const Run &snapshot : run.snapshots()) {
        outcomes.push_back(load(snapshot));
        if (!outcomes.back().refusals.empty()) {
            break;
        }
    }
    return outcomes;
}

Position position_of(const Table &table, const Row &row) {
    const auto order = table.find(Column::Role::order);
    const auto tiebreak = table.find(Column::Role::tiebreak);
    return {order ? row[*order] : 0, tiebreak ? row[*tiebreak] : 0};
}

ColumnSet differences(const Table &table, const Row &before, const Row &after) {
    ColumnSet differing(before.size());
    for (std::size_t i = 0; i < before.size(); ++i) {
        differing[i] = before[i] != after[i] && table.columns[i].role != Column::Role::generated;
    }
    return differing;
}

bool differ_where_tracked(const Table &table, const Row &before, const Row &after) {
    for (std::size_t i = 0; i < before.size(); ++i) {
        if (before[i] != after[i] && table.columns[i].is_tracked()) {
            return true;
        }
    }
    return false;
}

std::vector<Row> rows_at(const Layout &layout, const std::vector<StoredVersion> &versions, Instant at) {
    std::vector<Row> rows;
    for (const auto &[row, lifetime] : versions) {
        if (layout.covers(lifetime, at) && !lifetime.tombstone) {
            rows.push_back(row);
        }
    }
    return rows;
}
