// register() and unregister().
#pragma once

#include "catalog/registration.h"

namespace mh {

// Null or empty: not given.
struct RegisterArguments {
    Oid target;
    Array<const char *> key;
    bool history;
    std::array<const char *, stamp_count> stamps;
    const char *open_end;
    Interval end_offset;
    std::optional<TimestampTz> first_valid_from;
    const char *time_zone;
    Array<const char *> overwrite;
    Array<const char *> regenerate;
    const char *order_column;
    const char *tiebreak_column;
    bool event_time;
};

void register_table(const RegisterArguments &arguments);
void unregister_table(Oid target);

}  // namespace mh
