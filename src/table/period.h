// Time in columns of type timestamptz, timestamp and date.
#pragma once

#include "rows/row.h"

namespace mh {

// Microseconds on a column's own clock: UTC for timestamptz, the table's zone for the others.
using Moment = Timestamp;
constexpr Moment never = DT_NOEND;

// Like AT TIME ZONE, but they never run backwards: the local time stands still while an hour repeats, and a local time
// that was skipped means the moment of the jump. Otherwise a period could end before it starts.
Timestamp local_time(TimestampTz instant, const pg_tz *zone);
TimestampTz instant_of(Timestamp local, const pg_tz *zone);

// No run's period ends this late.
inline Moment far_ahead() { return GetCurrentTimestamp() + 366 * USECS_PER_DAY; }

pg_tz *find_time_zone(const char *name);

class TimeType {
public:
    TimeType() = default;
    TimeType(const FormData_pg_attribute &attribute, pg_tz *zone);
    // A timestamptz.
    explicit TimeType(pg_tz *zone) : type_(TIMESTAMPTZOID), zone_(zone) {}

    bool is_time() const { return type_ == TIMESTAMPTZOID || type_ == TIMESTAMPOID || type_ == DATEOID; }
    Oid type() const { return type_; }
    // The smallest step that the column can hold.
    int64 unit() const { return unit_; }

    Moment read(Datum value) const;
    Datum write(Moment moment) const;
    Moment parse(const char *text) const;

    // These round down, so that a version never starts later than the change took effect.
    Moment at(TimestampTz instant) const;
    Moment at(const TimeType &other, Moment moment) const;

    const char *iso(Moment moment) const;
    const char *show(Moment moment) const { return output_value(write(moment), type_); }
    const char *literal(Moment moment) const;
    // SQL that brings the timestamptz `instant` onto this clock, `earlier_by` microseconds back.
    const char *at_sql(const char *instant, int64 earlier_by) const;

private:
    bool has_zone() const { return type_ == TIMESTAMPTZOID; }
    Moment round_down(Moment moment) const;

    Oid type_ = InvalidOid;
    int64 unit_ = 1;
    pg_tz *zone_ = nullptr;
};

}  // namespace mh
