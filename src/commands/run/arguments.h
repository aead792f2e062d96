// The arguments of merge() and load().
#pragma once

#include "base/call.h"
#include "versions/terms.h"

namespace mh {

enum class Missing { expire, keep, remove };
enum class Duplicates { error, last };
enum class ExtraColumns { error, ignore, add };
enum class AbsentColumns { keep, null };

// One shard's part in a call on a distributed table. The coordinator has begun the runs, and will check and log them.
struct Share {
    Array<Run> runs;
    size_t done = 0;
    size_t begun = 0;
    Array<Datum> snapshots;            // the values of the snapshot column in all shards
    bool marks_absent_fields = false;  // whether the source ends with the column that JsonRows adds
};

// Null or empty: not given.
struct RunArguments {
    RunArguments(Call call, bool has_summary);
    RunArguments(Oid shard, Share &its_share) : target(shard), share(&its_share) {}

    // Refuses what makes no sense for this table, and says what becomes of missing rows.
    void settle(const Table &table);
    // A source that marks its deletes is more often a batch than a snapshot.
    void check_delete_when() const;
    bool finds_missing() const { return missing != Missing::keep; }

    Oid target;
    const char *source = nullptr;
    std::optional<Missing> missing;
    bool missing_is_default = false;
    const char *scope = nullptr;
    std::optional<double> max_missing;
    Duplicates duplicates = Duplicates::error;
    const char *delete_when = nullptr;
    bool skip_nulls = false;
    ExtraColumns extra_columns = ExtraColumns::error;
    std::optional<TimestampTz> effective_at;
    std::optional<int64> run_id;
    Array<NullableDatum> params;
    bool dry_run = false;
    Jsonb *rows = nullptr;
    Keys keys = Keys::all;
    const char *skip_value = nullptr;
    std::optional<AbsentColumns> absent_columns;
    const char *label = nullptr;
    const char *snapshot_column = nullptr;
    bool restate = false;
    std::optional<TimestampTz> effective_until;

    Share *share = nullptr;
};

}  // namespace mh
