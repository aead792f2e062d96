#include "run_model.h"

#include <algorithm>

namespace {

const Row *current_of(const std::vector<RunModel::Version> &versions) {
    return versions.empty() || versions.back().lifetime.to ? nullptr : versions.back().row.get();
}

std::vector<Row> current_rows(const RunModel::State &state) {
    std::vector<Row> rows;
    for (const auto &[key, versions] : state) {
        if (const Row *row = current_of(versions)) {
            rows.push_back(*row);
        }
    }
    return rows;
}

Value default_of(const Column &column) { return column.from_sequence() ? fresh_value : column.default_value; }

}  // namespace

void RunModel::adopt(Key key, const Row &row, Instant from) {
    state_[key].push_back({std::make_shared<Row>(row), {from, std::nullopt}});
}

const Row *RunModel::current(Key key) const {
    const auto found = state_.find(key);
    return found == state_.end() ? nullptr : current_of(found->second);
}

Outcome RunModel::predict(const Run &run) const {
    Outcome outcome;
    outcome.run_id = run.run_id.value_or(last_run_id_ + 1);
    const bool goes_back = run.effective_at && !runs_.empty() && *run.effective_at < runs_.back().at;
    if (outcome.run_id <= last_run_id_ || goes_back) {
        outcome.refusals.insert("22023");
    }
    const auto source = one_row_per_key(run, outcome);
    for (const auto &[key, row] : source) {
        if (const Row *stored = current(key)) {
            classify_known(run, *row, *stored, outcome);
        } else {
            classify_new(run, *row, outcome);
        }
    }
    find_missing(run, source, outcome);
    return outcome;
}

std::map<Key, const SourceRow *> RunModel::one_row_per_key(const Run &run, Outcome &outcome) const {
    std::map<Key, const SourceRow *> winners;
    for (const SourceRow &row : run.rows) {
        const auto [winner, is_first] = winners.emplace(row.key, &row);
        if (!is_first && !run.last_duplicate_wins) {
            outcome.refusals.insert("21000");
        }
        if (position_of(table_, row.values) >= position_of(table_, winner->second->values)) {
            winner->second = &row;
        }
    }
    return winners;
}

void RunModel::classify_new(const Run &run, const SourceRow &source, Outcome &outcome) const {
    const auto past = state_.find(source.key);
    if (past != state_.end() && !past->second.empty() &&
        position_of(table_, source.values) < position_of(table_, *past->second.back().row)) {
        ++outcome.stale;
        return;
    }
    if (source.deletes) {
        ++outcome.unchanged;
        return;
    }
    Row row = source.values;
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (!run.supplied[i]) {
            row[i] = default_of(table_.columns[i]);
        }
    }
    table_.compute_generated(row);
    outcome.changes.push_back({"inserted", source.key, std::nullopt, row, std::nullopt});
}

void RunModel::classify_known(const Run &run, const SourceRow &source, const Row &stored, Outcome &outcome) const {
    const Position offered = position_of(table_, source.values);
    const Position held = position_of(table_, stored);
    if (source.deletes) {
        if (offered < held) {
            ++outcome.stale;
        } else {
            outcome.changes.push_back(removal(source.key, stored));
        }
        return;
    }

    Row row = stored;
    bool needs_version = false;
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (run.supplied[i] && !(run.skip_nulls && source.values[i] == null_value)) {
            row[i] = source.values[i];
            needs_version = needs_version || (row[i] != stored[i] && !table_.columns[i].overwrite);
        }
    }
    if (row == stored) {
        ++outcome.unchanged;
        return;
    }
    if (table_.find(Column::Role::order) && offered <= held) {
        ++outcome.stale;
        return;
    }

    const ColumnSet changed = differences(table_, stored, row);
    for (std::size_t i = 0; table_.layout && needs_version && i < row.size(); ++i) {
        const Column &column = table_.columns[i];
        if (!run.supplied[i] && (column.regenerate || column.from_sequence())) {
            row[i] = default_of(column);
        }
    }
    table_.compute_generated(row);
    outcome.changes.push_back({needs_version ? "updated" : "overwritten", source.key, stored, row, changed});
}

void RunModel::find_missing(const Run &run, const std::map<Key, const SourceRow *> &source, Outcome &outcome) const {
    if (run.missing == "keep" || (run.missing.empty() && !table_.layout)) {
        return;
    }
    const std::size_t region = *table_.find(Column::Role::region);
    int in_scope = 0;
    int missing = 0;
    for (const auto &[key, versions] : state_) {
        const Row *row = current_of(versions);
        if (row == nullptr || (run.scope_region && (*row)[region] != *run.scope_region)) {
            continue;
        }
        ++in_scope;
        if (!source.contains(key)) {
            ++missing;
            outcome.changes.push_back(removal(key, *row));
        }
    }
    const bool suspicious = run.rows.empty() || (2 * missing > in_scope && missing > 100);
    if (missing > 0 && (run.max_missing ? missing > *run.max_missing * in_scope : suspicious)) {
        outcome.refusals.insert("22000");
    }
}

Change RunModel::removal(Key key, const Row &stored) const {
    return {table_.layout ? "expired" : "deleted", key, stored, std::nullopt, std::nullopt};
}

void RunModel::apply(const Outcome &outcome, Instant at) {
    last_run_id_ = outcome.run_id;
    runs_.push_back({outcome.run_id, at, outcome.changes, outcome.count("overwritten") > 0, false, false, state_});
    for (const Change &change : outcome.changes) {
        std::vector<Version> &versions = state_[change.key];
        if (change.action == "deleted") {
            versions.clear();
            continue;
        }
        if (change.action == "overwritten" || (change.action == "updated" && !table_.layout)) {
            *versions.back().row = *change.new_row;
            continue;
        }
        if (change.old_row) {
            versions.back().lifetime.to = at;
            versions.back().lifetime.closed_run = outcome.run_id;
        }
        if (change.new_row) {
            Lifetime lifetime{at, std::nullopt, outcome.run_id};
            if (!versions.empty()) {
                lifetime.number = versions.back().lifetime.number + 1;
            } else if (table_.layout) {
                lifetime.from = table_.layout->first_valid_from.value_or(at);
            }
            versions.push_back({std::make_shared<Row>(*change.new_row), lifetime});
        }
    }
}

long long RunModel::undo(std::size_t index) {
    const auto undone = static_cast<long long>(runs_.size() - index);
    state_ = runs_[index].before;
    runs_.resize(index);
    return undone;
}

long long RunModel::erase(Key key) {
    const auto erased = static_cast<long long>(state_[key].size());
    state_.erase(key);
    for (LoggedRun &run : runs_) {
        run.before.erase(key);
        std::erase_if(run.changes, [&](const Change &change) { return change.key == key; });
    }
    return erased;
}

long long RunModel::prune(Instant before) {
    std::set<std::shared_ptr<Row>> pruned;
    std::set<long long> closing_runs;
    for (const auto &[key, versions] : state_) {
        for (const auto &[row, lifetime] : versions) {
            if (lifetime.to && table_.layout->as_stored(*lifetime.to) <= before) {
                pruned.insert(row);
                closing_runs.insert(lifetime.closed_run);
            }
        }
    }
    const auto remove_from = [&](State &state) {
        for (auto &[key, versions] : state) {
            std::erase_if(versions, [&](const Version &old) { return pruned.contains(old.row); });
        }
    };
    remove_from(state_);
    for (LoggedRun &run : runs_) {
        remove_from(run.before);
        run.lost_closed_version |= closing_runs.contains(run.id);
        run.within_pruned_time |= table_.layout->as_stored(run.at) <= before;
    }
    return static_cast<long long>(pruned.size());
}

std::vector<StoredVersion> RunModel::versions() const {
    std::vector<StoredVersion> all;
    for (const auto &[key, versions] : state_) {
        for (const Version &version : versions) {
            all.push_back({*version.row, version.lifetime});
        }
    }
    return all;
}

std::vector<Row> RunModel::rows_after_run(long long run_id) const {
    const auto next = std::find_if(runs_.begin(), runs_.end(), [&](const LoggedRun &run) { return run.id > run_id; });
    return current_rows(next == runs_.end() ? state_ : next->before);
}

// Not for times before first_valid_from, or before the start of the adopted rows.
std::vector<Row> RunModel::rows_at(Instant at) const {
    const Layout &layout = *table_.layout;
    long long last_run = 0;
    for (const LoggedRun &run : runs_) {
        last_run = layout.as_stored(run.at) <= at ? run.id : last_run;
    }
    std::vector<Row> rows = rows_after_run(last_run);
    // A later run's first versions reach back.
    for (const auto &[row, lifetime] : versions()) {
        if (lifetime.run > last_run && lifetime.from == layout.first_valid_from) {
            rows.push_back(row);
        }
    }
    return rows;
}
