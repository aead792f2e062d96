// The arguments of merge() and load().
#pragma once

#include "table/table.h"

namespace mh {

enum class Missing { expire, keep, remove };
enum class Duplicates { error, last };
enum class ExtraColumns { error, ignore, add };

// Null or empty: not given.
struct RunArguments {
    Oid target;
    const char *source;
    std::optional<Missing> missing;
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
};

// The position of `word` among `choices`, in any letter case.
int choose(const char *argument, const char *word, std::initializer_list<const char *> choices);

// Refuses what makes no sense for this table. Returns what becomes of missing rows.
Missing check_arguments(const RunArguments &arguments, const Table &table);

}  // namespace mh
