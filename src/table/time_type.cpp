#include "table/time_type.h"

#include "base/control.h"

namespace mh {
namespace {

constexpr int64 unix_epoch_seconds = static_cast<int64>(POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;

struct ClockChange {
    TimestampTz at;
    int64 offset_before;
    int64 offset_after;
};

// The first one from a day before `around`. Like the backend, this takes two changes to be two days apart at least.
ClockChange clock_change_near(Timestamp around, const pg_tz *zone) {
    const pg_time_t from = around / USECS_PER_SEC + unix_epoch_seconds - SECS_PER_DAY;
    long before = 0;
    long after = 0;
    int is_summer = 0;
    pg_time_t boundary = 0;
    const int found = pg_next_dst_boundary(&from, &before, &is_summer, &boundary, &after, &is_summer, zone);
    if (found < 0)
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE), errmsg("timestamp out of range"));
    if (found == 0 || boundary - from > 2 * SECS_PER_DAY)
        return {never, before * USECS_PER_SEC, before * USECS_PER_SEC};
    return {(boundary - unix_epoch_seconds) * USECS_PER_SEC, before * USECS_PER_SEC, after * USECS_PER_SEC};
}

}  // namespace

Timestamp local_time(TimestampTz instant, const pg_tz *zone) {
    if (TIMESTAMP_NOT_FINITE(instant))
        return instant;
    const ClockChange change = clock_change_near(instant, zone);
    if (instant < change.at)
        return instant + change.offset_before;
    return std::max(instant + change.offset_after, change.at + change.offset_before);
}

TimestampTz instant_of(Timestamp local, const pg_tz *zone) {
    if (TIMESTAMP_NOT_FINITE(local))
        return local;
    const ClockChange change = clock_change_near(local, zone);
    if (local - change.offset_after >= change.at)
        return local - change.offset_after;
    return std::min(local - change.offset_before, change.at);
}

pg_tz *find_time_zone(const char *name) {
    pg_tz *zone = pg_tzset(name);
    if (!zone)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("time zone \"%s\" not recognized", name),
                errhint("Use a name from pg_timezone_names, such as 'Europe/Berlin' or 'UTC'."));
    return zone;
}

TimeType::TimeType(Oid type, int32 precision, pg_tz *zone) : zone_(zone) {
    type_ = getBaseTypeAndTypmod(type, &precision);
    if (type_ == DATEOID)
        unit_ = USECS_PER_DAY;
    for (; precision >= 0 && precision < MAX_TIMESTAMP_PRECISION; ++precision)
        unit_ *= 10;
}

Moment TimeType::read(Datum value) const {
    int overflow = 0;
    return type_ == DATEOID ? date2timestamp_opt_overflow(DatumGetDateADT(value), &overflow) : DatumGetTimestamp(value);
}

Datum TimeType::write(Moment moment) const {
    if (type_ != DATEOID)
        return TimestampGetDatum(moment);
    if (TIMESTAMP_NOT_FINITE(moment))
        return DateADTGetDatum(moment == never ? DATEVAL_NOEND : DATEVAL_NOBEGIN);
    return DateADTGetDatum(static_cast<DateADT>(round_down(moment) / USECS_PER_DAY));
}

Moment TimeType::parse(const char *text) const {
    pg_tz *callers_zone = std::exchange(session_timezone, zone_);
    Moment moment = 0;
    with_cleanup([&] { moment = round_down(read(input_value(text, type_, -1))); },
                 [&] { session_timezone = callers_zone; });
    return moment;
}

Moment TimeType::round_down(Moment moment) const {
    return TIMESTAMP_NOT_FINITE(moment) ? moment : moment - (moment % unit_ + unit_) % unit_;
}

Moment TimeType::at(TimestampTz instant) const { return round_down(has_zone() ? instant : local_time(instant, zone_)); }

Moment TimeType::at(const TimeType &other, Moment moment) const {
    if (other.has_zone())
        return at(moment);
    return round_down(has_zone() ? instant_of(moment, zone_) : moment);
}

const char *TimeType::iso(Moment moment) const {
    // In the table's zone, so that the text keeps its meaning if the column becomes a timestamp or a date.
    const bool shifted = has_zone() && !TIMESTAMP_NOT_FINITE(moment);
    const int seconds_west = shifted ? static_cast<int>((moment - local_time(moment, zone_)) / USECS_PER_SEC) : 0;
    return JsonEncodeDateTime(nullptr, write(moment), type_, &seconds_west);
}

const char *TimeType::literal(Moment moment) const {
    return psprintf("%s::%s", quote_literal_cstr(iso(moment)), format_type_be_qualified(type_));
}

TimestampTz TimeType::instant(Moment moment) const {
    if (has_zone() || TIMESTAMP_NOT_FINITE(moment))
        return moment;
    const ClockChange change = clock_change_near(moment, zone_);
    return moment - change.offset_before <= change.at ? moment - change.offset_before : instant_of(moment, zone_);
}

TimestampTz TimeType::instant_of_local(Timestamp local) const {
    return instant_of(local, has_zone() || !is_time() ? session_timezone : zone_);
}

void TimeType::refuse_other_day(TimestampTz instant, const char *argument) const {
    if (type_ != DATEOID || TIMESTAMP_NOT_FINITE(instant))
        return;
    const Timestamp meant = local_time(instant, session_timezone);
    if (round_down(meant) == meant && at(instant) != meant)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s is midnight in the session's time zone, but another day in the table's", argument),
                errdetail("When %s begins in %s, it is %s in %s.", show(meant), pg_get_timezone_name(session_timezone),
                          show(at(instant)), pg_get_timezone_name(zone_)),
                errhint("Name the zone, as in '%s %s', or SET TimeZone to the table's.", iso(meant),
                        pg_get_timezone_name(zone_)));
}

const char *TimeType::at_sql(const char *time, Oid time_type, int64 earlier_by) const {
    const char *sql = time;
    if (time_type != TIMESTAMPTZOID)
        sql = psprintf("%s::pg_catalog.%s", time, has_zone() ? "timestamptz" : "timestamp");
    else if (!has_zone())
        sql = psprintf("merge_history.local_time(%s, %s)", time, quote_literal_cstr(pg_get_timezone_name(zone_)));
    if (earlier_by != 0)
        sql = psprintf("(%s OPERATOR(pg_catalog.-) '" INT64_FORMAT " microseconds'::pg_catalog.interval)", sql,
                       earlier_by);
    return type_ == DATEOID ? psprintf("%s::pg_catalog.date", sql) : sql;
}

}  // namespace mh
