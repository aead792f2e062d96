#include "event_model.h"

Instant EventModel::time_of(const Row &row) const { return table_.time_of(row, *table_.find(Column::Role::order)); }

Outcome EventModel::load(const Run &run) {
    Outcome outcome;
    outcome.run_id = last_run_id_ + 1;
    std::map<Key, Timeline> events = events_;
    for (const SourceRow &row : run.rows) {
        Event event{run.laid_over(table_, row.values, nullptr), {}, row.deletes, outcome.run_id};
        for (std::size_t i = 0; i < row.values.size(); ++i) {
            event.skipped.push_back(table_.columns[i].is_data() && run.skips(table_, row.values, i));
        }
        const Event &known = events[row.key].emplace(position_of(table_, row.values), event).first->second;
        if (known.deletes != event.deletes ||
            (!event.deletes && differ_where_tracked(table_, known.values, event.values))) {
            outcome.refusals.insert("21000");
        }
    }
    for (const auto &[key, timeline] : events) {
        for (const auto &[event, old_row, new_row] : steps_of(timeline, outcome.run_id)) {
            if (event->run_id != outcome.run_id) {
                continue;
            }
            Change change{old_row ? "expired" : "inserted", key, old_row, new_row, std::nullopt};
            if (old_row && new_row) {
                change.action = "updated";
                change.changed = differences(table_, *old_row, *new_row);
            }
            outcome.changes.push_back(change);
        }
    }
    outcome.unchanged = static_cast<int>(run.rows.size() - outcome.changes.size());
    if (outcome.refusals.empty() && !run.dry_run) {
        events_ = std::move(events);
        last_run_id_ = outcome.run_id;
        run_ids_.push_back(last_run_id_);
    }
    return outcome;
}

// Of the events up to that run. Those that change nothing make no step.
std::vector<EventModel::Step> EventModel::steps_of(const Timeline &timeline, long long run_id) const {
    std::vector<Step> steps;
    std::optional<Row> open;
    Row previous;
    for (const auto &[position, event] : timeline) {
        if (event.run_id > run_id) {
            continue;
        }
        Row row = event.values;
        for (std::size_t i = 0; open && i < row.size(); ++i) {
            row[i] = event.skipped[i] ? previous[i] : row[i];
        }
        table_.compute_generated(row);
        if (event.deletes ? open.has_value() : !open || differ_where_tracked(table_, *open, row)) {
            steps.push_back({&event, open, event.deletes ? std::nullopt : std::optional(row)});
            open = steps.back().new_row;
        }
        previous = row;
    }
    return steps;
}

std::vector<StoredVersion> EventModel::versions_of(const Timeline &timeline, long long run_id) const {
    std::vector<StoredVersion> versions;
    for (const auto &[event, old_row, new_row] : steps_of(timeline, run_id)) {
        if (old_row) {
            versions.back().lifetime.to = time_of(event->values);
        }
        if (new_row) {
            versions.push_back({*new_row, {time_of(event->values), std::nullopt}});
        }
    }
    std::erase_if(versions, [&](const StoredVersion &version) {
        const Lifetime &lifetime = version.lifetime;
        return table_.layout->ended_by(lifetime, pruned_) ||
               (lifetime.to && table_.layout->is_empty_range(lifetime.from, *lifetime.to));
    });
    return versions;
}

long long EventModel::undo(long long run_id) {
    for (auto &[key, timeline] : events_) {
        std::erase_if(timeline, [&](const auto &entry) { return entry.second.run_id >= run_id; });
    }
    return static_cast<long long>(std::erase_if(run_ids_, [&](long long id) { return id >= run_id; }));
}

long long EventModel::erase(Key key) {
    const std::size_t erased = versions_of(events_[key], last_run_id_).size();
    events_.erase(key);
    return static_cast<long long>(erased);
}

long long EventModel::prune(Instant before) {
    const std::size_t all = versions().size();
    pruned_ = before;
    return static_cast<long long>(all - versions().size());
}

std::vector<StoredVersion> EventModel::versions_after_run(long long run_id) const {
    std::vector<StoredVersion> all;
    for (const auto &[key, timeline] : events_) {
        const std::vector<StoredVersion> versions = versions_of(timeline, run_id);
        all.append_range(versions);
    }
    return all;
}
