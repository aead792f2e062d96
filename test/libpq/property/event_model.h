// The rule of event time: the history is what a sort of the set of all events gives.
#pragma once

#include "run.h"

class EventModel {
public:
    explicit EventModel(const Table &table) : table_(table) {}

    // Takes the batch in, unless it is a dry run or must be refused.
    Outcome load(const Run &run);

    // These two return what their SQL namesakes do.
    long long erase(Key key);
    long long prune(Instant before);

    [[nodiscard]] Instant time_of(const Row &row) const;
    [[nodiscard]] std::vector<StoredVersion> versions() const;
    [[nodiscard]] std::vector<Row> rows_at(Instant at) const;

private:
    using Timeline = std::map<Position, SourceRow>;

    void add(const SourceRow &event, Timeline &timeline, Outcome &outcome) const;

    const Table &table_;
    std::map<Key, Timeline> events_;
    long long last_run_id_ = 0;
};
