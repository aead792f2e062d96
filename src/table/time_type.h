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
    TimeType(Oid type, int32 precision, pg_tz *zone);
    TimeType(const FormData_pg_attribute &column, pg_tz *zone) : TimeType(column.atttypid, column.atttypmod, zone) {}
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

    // The first at which this clock has reached `moment`.
    TimestampTz instant(Moment moment) const;
    // A time without a zone is on this clock, if that has no zone either, and else in the session's zone.
    TimestampTz instant_of_local(Timestamp local) const;
    // A date that was cast to timestamptz in the session's zone can fall on another day of a date column.
    void refuse_other_day(TimestampTz instant, const char *argument) const;

    const char *iso(Moment moment) const;
    const char *show(Moment moment) const { return output_value(write(moment), type_); }
    const char *literal(Moment moment) const;
    // SQL that brings `time` onto this clock, `earlier_by` microseconds back.
    const char *at_sql(const char *time, Oid time_type = TIMESTAMPTZOID, int64 earlier_by = 0) const;

private:
    bool has_zone() const { return type_ == TIMESTAMPTZOID; }
    Moment round_down(Moment moment) const;

    Oid type_ = InvalidOid;
    int64 unit_ = 1;
    pg_tz *zone_ = nullptr;
};

}  // namespace mh
