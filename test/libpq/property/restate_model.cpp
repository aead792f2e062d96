#include "restate_model.h"

#include <algorithm>

RestateModel::RestateModel(const Table &table, std::vector<Instant> times, int keys)
    : table_(&table), times_(std::move(times)) {
    for (Key key = 0; key < keys; ++key) {
        state_[key].resize(times_.size());
    }
}

Outcome RestateModel::load(const Run &run) {
    Outcome outcome;
    outcome.run_id = ++last_run_id_;
    const Instant until = end_of_period(run, outcome);
    runs_.push_back({outcome.run_id, *run.effective_at, run.is_whole_snapshot(*table_), state_});
    std::map<Key, const SourceRow *> source;
    for (const SourceRow &row : run.rows) {
        source[row.key] = &row;
    }
    for (auto &[key, moments] : state_) {
        const SourceRow *row = source[key];
        bool had_version = false;
        bool has_version = false;
        bool differs = false;
        for (std::size_t i = 0; i < times_.size(); ++i) {
            if (*run.effective_at <= times_[i] && times_[i] < until) {
                const std::optional<Row> old = std::exchange(moments[i], restated(run, row, moments[i]));
                had_version = had_version || old;
                has_version = has_version || moments[i];
                differs = differs || old != moments[i];
            }
        }
        if (differs) {
            const char *action = has_version ? "updated" : "expired";
            outcome.changes.push_back(
                {had_version ? action : "inserted", key, std::nullopt, std::nullopt, std::nullopt});
        } else if (row != nullptr) {
            ++outcome.unchanged;
        }
    }
    return outcome;
}

Instant RestateModel::end_of_period(const Run &run, Outcome &outcome) const {
    const std::vector<const LoggedRun *> next = next_later_runs(*run.effective_at);
    if (run.effective_until || next.empty()) {
        return run.effective_until.value_or(forever);
    }
    if (!run.restate || !next.front()->whole_snapshot) {
        outcome.refusals.insert("22023");
    }
    return next.front()->at;
}

// What is true at one moment of the period. `source` is null if the key is missing.
std::optional<Row> RestateModel::restated(const Run &run, const SourceRow *source,
                                          const std::optional<Row> &stored) const {
    if (source == nullptr) {
        const bool in_scope =
            stored && (!run.scope_region || (*stored)[*table_->find(Column::Role::region)] == *run.scope_region);
        return run.looks_for_missing(*table_) && in_scope ? std::nullopt : stored;
    }
    if (run.keys == (stored ? "new" : "known")) {
        return stored;
    }
    if (source->deletes) {
        return std::nullopt;
    }
    return run.laid_over(*table_, source->values, stored ? &*stored : nullptr);
}

std::vector<const RestateModel::LoggedRun *> RestateModel::next_later_runs(Instant at) const {
    std::map<Instant, std::vector<const LoggedRun *>> by_time;
    for (const LoggedRun &run : runs_) {
        by_time[run.at].push_back(&run);
    }
    const auto next = by_time.upper_bound(at);
    return next == by_time.end() ? std::vector<const LoggedRun *>() : next->second;
}

long long RestateModel::undo(std::size_t index) {
    const auto undone = static_cast<long long>(runs_.size() - index);
    state_ = runs_[index].before;
    runs_.resize(index);
    return undone;
}

void RestateModel::erase(Key key) {
    state_[key] = Moments(times_.size());
    for (LoggedRun &run : runs_) {
        run.before[key] = state_[key];
    }
}

std::vector<StoredVersion> RestateModel::versions() const {
    std::vector<StoredVersion> all;
    for (const auto &[key, moments] : state_) {
        int number = 0;
        std::optional<Row> previous;
        for (std::size_t i = 0; i < moments.size(); previous = moments[i++]) {
            if (moments[i] == previous) {
                continue;
            }
            if (number > 0 && !all.back().lifetime.to) {
                all.back().lifetime.to = times_[i];
            }
            if (moments[i] || table_->has_tombstones()) {
                all.push_back(
                    {moments[i] ? *moments[i] : *previous, {times_[i], std::nullopt, 0, 0, ++number, !moments[i]}});
            }
        }
    }
    return all;
}
