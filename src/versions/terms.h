// What a source says of a key, and how a call wants that read.
#pragma once

#include "catalog/run_log.h"
#include "rows/packed.h"
#include "table/defaults.h"

namespace mh {

// One source row: "this key had these values", or "this key was gone".
struct Claim {
    static Claim of(const RowCodec &codec, const PackedRow &packed);

    Row row;
    ColumnSet skips;
    bool is_delete;
    uint64 place;  // in the source
};

// One run, while its keys are decided.
struct Run {
    Action count(Action action) {
        ++logged.counts[action];
        return action;
    }

    LoggedRun logged;
    // What it speaks of, on the table's clock. Unless it restates, that is from its time on.
    Span period;
    Moment first_start = 0;  // of a key's very first version

    // For the guard.
    int64 rows_read = 0;
    int64 rows_in_scope = 0;
    int64 rows_missing = 0;
};

enum class Keys { all, only_new, only_known };

struct Terms {
    Terms(const Table &described, bool dry_run) : table(described), defaults(described, dry_run) {}

    bool is_skipped(const Claim &claim, int column) const {
        return claim.skips.has(column) || (claim.row.nulls[column] && contains(skipped_if_null, column));
    }
    // Whether it only holds a key's place until its row arrives.
    bool is_placeholder(const Claim &claim) const;
    // Leaves out the placeholders among a key's claims, if it has any other.
    void drop_placeholders(Array<Claim> &claims) const;
    // The last of a key's claims, as if they had come one by one: each column takes its last value that is not skipped.
    // `follows_delete` tells that one of them was a delete, which left no stored value to keep.
    Claim combine(std::span<const Claim> claims, FunctionRef<bool(const Claim &)> would_apply,
                  bool &follows_delete) const;
    // The claim's row, with what it skips and lacks taken from `kept`. Without that, the carried columns stay unset.
    Row resolve(const Claim &claim, const Row *kept);
    // For a new version.
    void renew_skipped_surrogates(const Claim &claim, const Row &row);
    // For a new version that copies a stored one. Those that claims do not speak of are left to the writer.
    Row with_fresh_surrogates(const Row &values, Columns among);
    // For a row that has none to carry them from.
    void fill_carried(const Row &row);

    Array<int> differing(Columns columns, const Row &left, const Row &right) const;
    bool is_tracked(int column) const { return !contains(table.registration.untracked, column); }
    bool any_tracked(Columns columns) const {
        return std::ranges::any_of(columns, [&](int column) { return is_tracked(column); });
    }
    // Those of `changed` that a run has added, and that `stored` is still empty in.
    Array<int> to_fill_in(Columns changed, const Row &stored) const;

    const Table &table;
    Defaults defaults;
    Array<int> provided;  // the data columns that a claim speaks of, in table order
    Array<int> carried;   // the others that a new version takes over from the old one
    Array<int> written;   // both
    Keys keys = Keys::all;
    Array<int> skipped_if_null;
    bool fills_added_columns = false;
    // A version can get a successor before it is written, so it needs its defaults at once.
    bool has_sequences = false;
};

}  // namespace mh
