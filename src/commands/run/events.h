// Event time: sorts a batch of events, finds what is stored next to each, and splices them in.
#pragma once

#include "commands/run/run_state.h"

namespace mh {

class Events {
public:
    explicit Events(RunState &run);

    void add(PackedRows rows);
    void splice();

private:
    void check_event(const Row &row, Marks marks) const;
    void find_neighbours(const RowBlock &batch);
    void check_not_pruned(const Row &event) const;

    RunState &run_;
    const Table &table_;
    // Both are sorted by key, order and tiebreak.
    RowSort events_;
    RowSort neighbours_;
    Row position_;
    bool has_versions_ = true;
    bool has_deletes_ = true;
};

}  // namespace mh
