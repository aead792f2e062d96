#include "table/period.h"

namespace mh {
namespace {

const char *compare(const char *left, const char *comparison, const char *right) {
    return psprintf("%s OPERATOR(pg_catalog.%s) %s", left, comparison, right);
}

int either(int column, int other) { return column != no_column ? column : other; }

}  // namespace

TimeType clock_of(const FormData_pg_attribute &column, const char *time_zone) {
    const Oid bound = get_range_subtype(getBaseType(column.atttypid));
    pg_tz *zone = find_time_zone(time_zone);
    return OidIsValid(bound) ? TimeType(bound, -1, zone) : TimeType(column, zone);
}

Period::Period(const Shape &shape, const Registration &registration, const Misfit &misfit)
    : shape_(shape),
      start_(either(registration.stamps[period_stamp], registration.stamps[valid_from_stamp])),
      end_(either(registration.stamps[period_stamp], registration.stamps[valid_to_stamp])) {
    read_types(registration, misfit);
    if (registration.open_end_iso)
        open_end_ = clock_.parse(registration.open_end_iso);

    const Interval &offset = registration.end_offset;
    end_offset_ = offset.time + offset.day * USECS_PER_DAY;
    if (offset.month != 0 || end_offset_ < 0 || end_offset_ % clock_.unit() != 0)
        misfit.raise(psprintf("end_offset does not fit column \"%s\"", shape.name(end_)),
                     "Use a positive interval without months that the column can hold, such as '1 day' for a date.");
    if (has_end() && !is_range() && shape[end_].attnotnull && !open_end_)
        misfit.raise(psprintf("valid_to_column \"%s\" must allow NULL", shape.name(end_)),
                     "Drop its NOT NULL, or pass open_end.");
}

void Period::read_types(const Registration &registration, const Misfit &misfit) {
    if (const int column = registration.stamps[period_stamp]; column != no_column) {
        range_type_ = getBaseType(shape_[column].atttypid);
        if (range_type_ != TSTZRANGEOID && range_type_ != TSRANGEOID && range_type_ != DATERANGEOID)
            misfit.raise_type("period_column", shape_[column], "tstzrange, tsrange or daterange");
        clock_ = clock_of(shape_[column], registration.time_zone);
    }
    for (const Stamp stamp : {valid_from_stamp, valid_to_stamp}) {
        const int column = registration.stamps[stamp];
        if (column == no_column)
            continue;
        const TimeType type(shape_[column], find_time_zone(registration.time_zone));
        if (!type.is_time())
            misfit.raise_type(stamp_arguments[stamp], shape_[column], "timestamptz, timestamp or date");
        if (clock_.is_time() && (type.type() != clock_.type() || type.unit() != clock_.unit()))
            misfit.raise(psprintf("period columns \"%s\" and \"%s\" have different types", shape_.name(start_),
                                  shape_.name(end_)),
                         "Give both the same type and precision.");
        clock_ = type;
    }
}

std::array<RangeBound, 2> Period::bounds_of(const Row &row, bool &empty) const {
    std::array<RangeBound, 2> bounds{};
    empty = row.nulls[start_];
    if (!empty)
        range_deserialize(lookup_type_cache(range_type_, TYPECACHE_RANGE_INFO), DatumGetRangeTypeP(row.values[start_]),
                          &bounds[0], &bounds[1], &empty);
    return bounds;
}

bool Period::is_half_open(const Row &row) const {
    bool empty = false;
    const auto [lower, upper] = bounds_of(row, empty);
    return !empty && (lower.infinite || lower.inclusive) && !upper.inclusive;
}

std::pair<Moment, std::optional<Moment>> Period::stored_bounds(const Row &row) const {
    if (!is_range())
        return {has_start() && !row.nulls[start_] ? clock_.read(row.values[start_]) : DT_NOBEGIN,
                has_end() && !row.nulls[end_] ? std::optional(clock_.read(row.values[end_])) : std::nullopt};
    bool empty = false;
    const auto [lower, upper] = bounds_of(row, empty);
    if (empty)
        return {DT_NOBEGIN, DT_NOBEGIN};
    return {lower.infinite ? DT_NOBEGIN : clock_.read(lower.val),
            upper.infinite ? std::nullopt : std::optional(clock_.read(upper.val))};
}

Span Period::of(const Row &row) const {
    const auto [start, end] = stored_bounds(row);
    return {start, is_open(end) ? never : TIMESTAMP_NOT_FINITE(*end) ? *end : *end + end_offset_};
}

void Period::set(const Row &row, const Span &span) const {
    if (is_range())
        row.set_null(start_);
    else if (has_start())
        row.set(start_, clock_.write(span.start));
    set_end(row, span);
}

void Period::set_end(const Row &row, const Span &span) const {
    if (!has_end())
        return;
    const bool unbounded = span.end == never && !open_end_;
    const Datum end = clock_.write(span.end == never ? open_end() : span.end - end_offset_);
    if (!is_range()) {
        row.values[end_] = end;
        row.nulls[end_] = unbounded;
        return;
    }
    Assert(!span.empty());
    bool is_new = false;
    RangeBound lower = bounds_of(row, is_new)[0];
    if (is_new)
        lower = {clock_.write(span.start), false, true, true};
    RangeBound upper = {end, unbounded, false, false};
    row.set(end_, RangeTypePGetDatum(
                      compat::serialize_range(lookup_type_cache(range_type_, TYPECACHE_RANGE_INFO), &lower, &upper)));
}

const char *Period::show(const Span &span) const {
    return psprintf("[%s, %s)", clock_.show(span.start), span.end == never ? "open" : clock_.show(span.end));
}

const char *Period::start_sql() const {
    return psprintf(is_range() ? "pg_catalog.lower(%s)" : "%s", shape_.quoted(start_));
}

const char *Period::end_sql() const {
    return psprintf(is_range() ? "pg_catalog.upper(%s)" : "%s", shape_.quoted(end_));
}

const char *Period::or_null(int column, const char *bound, const char *condition) const {
    if (is_range())
        return psprintf("(pg_catalog.%s_inf(%s) OR %s)", bound, shape_.quoted(column), condition);
    return shape_.holds_no_null(column) ? condition : psprintf("(%s IS NULL OR %s)", shape_.quoted(column), condition);
}

const char *Period::is_open_sql() const {
    if (open_end_)
        return or_null(end_, "upper", compare(end_sql(), "=", clock_.literal(*open_end_)));
    return psprintf(is_range() ? "pg_catalog.upper_inf(%s)" : "%s IS NULL", shape_.quoted(end_));
}

const char *Period::contains_sql(const char *time, Oid time_type) const {
    const char *last_moment = clock_.at_sql(time, time_type, end_offset_);
    if (open_end_) {
        // An open end lies beyond every time, however late. LEAST would pass over a NULL time.
        const Moment before_open = std::min<Moment>(*open_end_, END_TIMESTAMP) - clock_.unit();
        const Oid type = clock_.type();
        last_moment = psprintf("pg_catalog.%s_smaller(%s, %s)",
                               type == DATEOID        ? "date"
                               : type == TIMESTAMPOID ? "timestamp"
                                                      : "timestamptz",
                               last_moment, clock_.literal(before_open));
    }
    if (is_range())
        return compare(shape_.quoted(start_), "@>", last_moment);
    return psprintf("%s AND %s", compare(start_sql(), "<=", clock_.at_sql(time, time_type)),
                    or_null(end_, "upper", compare(end_sql(), ">", last_moment)));
}

const char *Period::ended_by_sql(const char *time) const {
    return compare(end_sql(), "<=", clock_.at_sql(time, TIMESTAMPTZOID, end_offset_));
}

const char *Period::ends_after_sql(Moment moment) const {
    return or_null(end_, "upper", compare(end_sql(), ">", clock_.literal(moment - end_offset_)));
}

const char *Period::overlaps_sql(const Span &span) const {
    if (span.end == never)
        return ends_after_sql(span.start);
    return psprintf("%s AND %s", ends_after_sql(span.start),
                    or_null(start_, "lower", compare(start_sql(), "<", clock_.literal(span.end))));
}

const char *Period::covers_sql(const Span &span) const {
    return psprintf("%s AND %s", or_null(start_, "lower", compare(start_sql(), "<=", clock_.literal(span.start))),
                    span.end == never ? is_open_sql() : ends_after_sql(span.end - clock_.unit()));
}

}  // namespace mh
