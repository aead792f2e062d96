// When a version is valid, in rows and in SQL: a start and an end column, either of them alone, or one range.
#pragma once

#include "catalog/registration.h"
#include "table/misfit.h"
#include "table/time_type.h"

namespace mh {

// From its start, up to but not including its end.
struct Span {
    bool empty() const { return start >= end; }
    Span operator&(const Span &other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
    bool overlaps(const Span &other) const { return !(*this & other).empty(); }
    bool operator==(const Span &) const = default;

    Moment start = DT_NOBEGIN;
    Moment end = never;
};

// The clock of a period column, or of the bounds of a range.
TimeType clock_of(const FormData_pg_attribute &column, const char *time_zone);

class Period {
public:
    Period(const Shape &shape, const Registration &registration, const Misfit &misfit);

    bool has_start() const { return start_ != no_column; }
    bool has_end() const { return end_ != no_column; }
    // A range is both, and cannot hold a version of zero length.
    int start_column() const { return start_; }
    int end_column() const { return end_; }
    bool is_range() const { return range_type_ != InvalidOid; }
    const TimeType &clock() const { return clock_; }
    Moment open_end() const { return open_end_.value_or(never); }

    // A NULL start is the beginning of time, and an open end is `never`.
    Span of(const Row &row) const;
    // Not if it ends at 'infinity' while that is not the open end, although that is `never` too.
    bool is_open(const Row &row) const { return is_open(stored_bounds(row).second); }
    void set(const Row &row, const Span &span) const;
    // Leaves the start as it is spelled.
    void set_end(const Row &row, const Span &span) const;
    // Whether a range is one that set() could have written.
    bool is_half_open(const Row &row) const;
    const char *show(const Span &span) const;

    // None is true for the NULL row of an outer join, except the first. `time` is SQL of that type.
    const char *is_open_sql() const;
    const char *contains_sql(const char *time, Oid time_type = TIMESTAMPTZOID) const;
    const char *ended_by_sql(const char *time) const;
    const char *overlaps_sql(const Span &span) const;
    const char *covers_sql(const Span &span) const;

private:
    void read_types(const Registration &registration, const Misfit &misfit);
    // The end is empty if it is NULL or unbounded.
    std::pair<Moment, std::optional<Moment>> stored_bounds(const Row &row) const;
    bool is_open(std::optional<Moment> end) const { return !end || end == open_end_; }
    const char *start_sql() const;
    const char *end_sql() const;
    const char *or_null(int column, const char *bound, const char *condition) const;
    const char *ends_after_sql(Moment moment) const;
    std::array<RangeBound, 2> bounds_of(const Row &row, bool &empty) const;

    const Shape &shape_;
    int start_;
    int end_;
    Oid range_type_ = InvalidOid;
    TimeType clock_;
    std::optional<Moment> open_end_;
    int64 end_offset_ = 0;
};

}  // namespace mh
