// The one rule for what a source row and a stored row come to, however the pair was found.
#pragma once

#include "commands/run/run_state.h"

namespace mh {

// Each call counts its outcome and adds to the run's changes. It may write into `source`.
class Classifier {
public:
    explicit Classifier(RunState &run);

    // Whether unmatched() must be given the last version of an expired key.
    bool needs_last_version() const;

    void matched(const Row &source, Marks marks, const Row &current, Handle handle);
    void unmatched(const Row &source, Marks marks, const Row *last_version);
    void missing(const Row &current, Handle handle);

private:
    void replace(const Row &source, const Row &current, Handle handle);
    void retire(const Row &current, Handle handle);
    void close(const Row &current, Handle handle, uint64 flags);
    void check_skipped_nulls(const Row &source) const;
    [[noreturn]] void raise_too_early(const Row &version, const char *which, Moment moment) const;

    RunState &run_;
    const Table &table_;
    const Layout &layout_;
    Moment now_;
    Moment first_start_;
    Row ending_;
    Array<int> changed_;
};

}  // namespace mh
