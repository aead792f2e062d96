// The arguments of merge() and load().
#pragma once

#include "base/call.h"
#include "versions/terms.h"

namespace mh {

enum class Missing { expire, keep, remove };
enum class Duplicates { error, last };
enum class ExtraColumns { error, ignore, add };
enum class AbsentColumns { keep, null };

// Null or empty: not given.
struct RunArguments {
    RunArguments(Call call, bool has_summary);

    // Refuses what makes no sense for this table, and says what becomes of missing rows.
    void settle(const Table &table);
    // A source that marks its deletes is more often a batch than a snapshot.
    void check_delete_when() const;
    bool finds_missing() const { return missing != Missing::keep; }

    Oid target;
    const char *source;
    std::optional<Missing> missing;
    bool missing_is_default = false;
    const char *scope;
    std::optional<double> max_missing;
    Duplicates duplicates;
    const char *delete_when;
    bool skip_nulls;
    ExtraColumns extra_columns;
    std::optional<TimestampTz> effective_at;
    std::optional<int64> run_id;
    Array<NullableDatum> params;
    bool dry_run;
    Jsonb *rows;
    Keys keys;
    const char *skip_value;
    std::optional<AbsentColumns> absent_columns;
    const char *label;
    const char *snapshot_column;
    bool restate;
    std::optional<TimestampTz> effective_until;
};

}  // namespace mh
