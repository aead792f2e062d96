// Adds a run's delete events to the companion table, so that an earlier event that arrives later still ends there.
#pragma once

#include "commands/run/run_state.h"

namespace mh {

class RememberedDeletes {
public:
    explicit RememberedDeletes(const RunState &run);

    void add(const Row &event, bool ends_a_version);
    void finish();

private:
    void flush();

    const RunState &run_;
    Array<int> columns_;
    InputRows input_;
    int waiting_ = 0;
    bool row_security_;
};

}  // namespace mh
