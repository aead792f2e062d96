// The rule of a run that restates: what the source says held over the run's period, and the rest stays as it was.
#pragma once

#include "versions/timeline.h"

namespace mh {

// The timeline has all the key's versions. They are cut at the period's bounds, the pieces inside take the claim's
// values, equal neighbours are joined, and each stored row goes to one of the pieces that came from it.
class Restating {
public:
    // A late snapshot, unlike a correction, should leave what loading it in time would have left.
    Restating(Terms &terms, Timeline &timeline, Run &run, bool is_late_snapshot)
        : terms_(terms), table_(terms.table), timeline_(timeline), run_(run), is_late_snapshot_(is_late_snapshot) {}

    // Without claims, the key is missing, and loses the versions that are in scope.
    void apply(std::span<const Claim> claims);

private:
    struct Piece {
        Span span;
        Row row;
        Version *heir = nullptr;  // the stored row that will hold it
        bool is_changed = false;
        bool is_tombstone = false;
    };

    void overwrite_all_versions();
    void cut(Version &version);
    void fill_gap(const Span &gap);
    Array<int> deciding(Columns columns) const;
    void join_neighbours();
    void place_tombstones();
    void move_empty_versions();
    void commit();

    Terms &terms_;
    const Table &table_;
    Timeline &timeline_;
    Run &run_;
    bool is_late_snapshot_;

    std::optional<Claim> claim_;
    bool follows_delete_ = false;
    bool only_adds_ = false;
    Array<Version *> dealt_with_;
    Array<Piece> pieces_;
    Version *first_inside_ = nullptr;
    Version *first_changed_ = nullptr;
    bool is_changed_ = false;
};

}  // namespace mh
