// The rule of event time: the history is what a sort of the set of all events gives.
#pragma once

#include "run.h"

class EventModel {
public:
    explicit EventModel(const Table &table) : table_(table) {}

    // Takes the batch in, unless it is a dry run or must be refused.
    Outcome load(const Run &run);

    // These three return what their SQL namesakes do.
    long long undo(long long run_id);
    long long erase(Key key);
    long long prune(Instant before);

    // Those that were not undone.
    [[nodiscard]] const std::vector<long long> &run_ids() const { return run_ids_; }
    [[nodiscard]] Instant time_of(const Row &row) const;
    [[nodiscard]] std::vector<StoredVersion> versions() const { return versions_after_run(last_run_id_); }
    [[nodiscard]] std::vector<StoredVersion> versions_after_run(long long run_id) const;

private:
    struct Event {
        Row values;  // as they are with nothing to keep
        ColumnSet skipped;
        bool deletes = false;
        long long run_id = 0;
    };
    using Timeline = std::map<Position, Event>;
    // What an event does to the version that the events before it have left open.
    struct Step {
        const Event *event;
        std::optional<Row> old_row;
        std::optional<Row> new_row;
    };

    [[nodiscard]] std::vector<Step> steps_of(const Timeline &timeline, long long run_id) const;
    [[nodiscard]] std::vector<StoredVersion> versions_of(const Timeline &timeline, long long run_id) const;

    const Table &table_;
    std::map<Key, Timeline> events_;
    std::vector<long long> run_ids_;
    long long last_run_id_ = 0;
    Instant pruned_ = 0;
};
