// What a run is doing: shown in pg_stat_activity, and summed up on request.
#pragma once

#include "base/control.h"

namespace mh {

enum class Phase { waiting, reading, scanning, matching, writing };

class Progress {
public:
    // Shows progress for as long as `body` runs.
    static void track(FunctionRef<void(Progress &)> body);

    void enter(Phase phase);
    void count_read(int64 rows = 1) { count(read_, rows); }
    void forget_read() { read_ = 0; }
    void count_written() { count(written_, 1); }
    void explain(const char *table, int64 run);

    int64 rows_scanned = 0;
    int64 rows_skipped = 0;
    int64 keys_looked_up = 0;
    bool read_in_parallel = false;
    bool scanned = false;
    bool scanned_in_parallel = false;
    bool indexed_in_parallel = false;
    bool spilled = false;
    const char *writer = nullptr;

private:
    void count(int64 &rows, int64 added) {
        const int64 before = std::exchange(rows, rows + added);
        // Powers of two first, so that a slow source shows its few rows.
        if ((rows ^ before) > std::min<int64>(before, 16383))
            publish();
    }

    void publish() const;

    const char *activity_ = nullptr;
    Phase phase_ = Phase::waiting;
    TimestampTz phase_started_at_ = GetCurrentTimestamp();
    std::array<int64, 5> microseconds_{};
    int64 read_ = 0;
    int64 written_ = 0;
};

}  // namespace mh
