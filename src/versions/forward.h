// The rule of a run that goes forward: what the source says holds from now on.
#pragma once

#include "versions/timeline.h"

namespace mh {

// The timeline has the key's current version; else its last one and its last remembered delete, if those can matter.
// With overwrite_all columns it has all versions.
class Forward {
public:
    Forward(Terms &terms, Timeline &timeline, Run &run)
        : terms_(terms), table_(terms.table), timeline_(timeline), run_(run) {}

    // Whether a key without a current version needs its last one, in a run at this time.
    static bool needs_last_version(const Table &table, Moment now);

    // Whether a correction can have reached beyond this time, so that a row can equal a version that is yet to start.
    static bool may_precede_a_correction(const Table &table, Moment now);

    // Of the key's source rows, in their order, the last one wins. Returns what it was counted as.
    Action apply(std::span<const Claim> claims);
    void expire_missing();

private:
    bool would_apply(const Claim &claim) const;
    Action apply_delete(const Claim &claim);
    Action add(const Claim &claim, bool is_placeholder);
    Action change(const Claim &claim, Version &current, bool follows_delete);
    Action overwrite(const Claim &claim, Version &current, const Row &row, Columns changed);
    void overwrite_all_versions(const Row &row, Columns changed);
    Action retire(Version &current, Moment end);

    Version *live_version() const;
    Moment time_of(const Row &row) const;
    Moment not_before(Moment wanted, Moment bound, const Version &version, const char *which) const;

    Terms &terms_;
    const Table &table_;
    Timeline &timeline_;
    Run &run_;
};

}  // namespace mh
