#include "event_model.h"

#include <algorithm>

Instant EventModel::time_of(const Row &row) const {
    const std::size_t order = *table_.find(Column::Role::order);
    const ValueType *type = table_.columns[order].type;
    return test_epoch + row[order] * (type == &date_type() ? one_day : one_hour) -
           (type == &timestamptz_type() ? 0 : table_.layout->zone.offset);
}

Outcome EventModel::load(const Run &run) {
    std::multimap<Position, const SourceRow *> in_time_order;
    for (const SourceRow &event : run.rows) {
        in_time_order.emplace(position_of(table_, event.values), &event);
    }
    Outcome outcome;
    outcome.run_id = last_run_id_ + 1;
    std::map<Key, Timeline> events = events_;
    for (const auto &[position, event] : in_time_order) {
        add(*event, events[event->key], outcome);
    }
    if (outcome.refusals.empty() && !run.dry_run) {
        events_ = std::move(events);
        last_run_id_ = outcome.run_id;
    }
    return outcome;
}

void EventModel::add(const SourceRow &event, Timeline &timeline, Outcome &outcome) const {
    const auto [entry, is_new] = timeline.emplace(position_of(table_, event.values), event);
    if (!is_new) {
        const SourceRow &known = entry->second;
        if (known.deletes != event.deletes || (!event.deletes && known.values != event.values)) {
            outcome.refusals.insert("21000");
        }
        ++outcome.unchanged;
        return;
    }

    Change change{"inserted", event.key, std::nullopt, std::nullopt, std::nullopt};
    if (entry != timeline.begin() && !std::prev(entry)->second.deletes) {
        change.old_row = std::prev(entry)->second.values;
        change.action = event.deletes ? "expired" : "updated";
    }
    if (!event.deletes) {
        change.new_row = event.values;
    }
    if (change.old_row && change.new_row) {
        change.changed = differences(table_, *change.old_row, *change.new_row);
    }
    if (change.old_row || change.new_row) {
        outcome.changes.push_back(change);
    } else {
        ++outcome.unchanged;
    }
}

long long EventModel::erase(Key key) {
    const Timeline &timeline = events_[key];
    const auto erased =
        std::count_if(timeline.begin(), timeline.end(), [](const auto &entry) { return !entry.second.deletes; });
    events_.erase(key);
    return erased;
}

long long EventModel::prune(Instant before) {
    long long pruned = 0;
    for (auto &[key, timeline] : events_) {
        while (timeline.size() > 1 &&
               table_.layout->as_stored(time_of(std::next(timeline.begin())->second.values)) <= before) {
            pruned += timeline.begin()->second.deletes ? 0 : 1;
            timeline.erase(timeline.begin());
        }
    }
    return pruned;
}

std::vector<StoredVersion> EventModel::versions() const {
    std::vector<StoredVersion> all;
    for (const auto &[key, timeline] : events_) {
        bool last_is_open = false;
        for (const auto &[position, event] : timeline) {
            if (last_is_open) {
                all.back().lifetime.to = time_of(event.values);
            }
            last_is_open = !event.deletes;
            if (!event.deletes) {
                all.push_back({event.values, {time_of(event.values), std::nullopt}});
            }
        }
    }
    return all;
}

std::vector<Row> EventModel::rows_at(Instant at) const {
    std::vector<Row> rows;
    for (const auto &[key, timeline] : events_) {
        const auto last = std::find_if(timeline.rbegin(), timeline.rend(), [&](const auto &entry) {
            return table_.layout->as_stored(time_of(entry.second.values)) <= at;
        });
        if (last != timeline.rend() && !last->second.deletes) {
            rows.push_back(last->second.values);
        }
    }
    return rows;
}
