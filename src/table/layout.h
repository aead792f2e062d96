// What "current", "closed" and "valid at" mean for a table, in SQL and in rows. Nothing else knows.
#pragma once

#include "catalog/registration.h"
#include "table/period.h"

namespace mh {

// Whom to blame for settings that do not fit the table: register()'s arguments, or DDL since then.
struct Misfit {
    int sqlstate;
    const char *table;

    [[noreturn]] void raise(const char *message, const char *hint) const;
};

class Layout {
public:
    Layout(const Shape &shape, const Registration &registration, const Misfit &misfit);

    bool has(Stamp stamp) const { return stamps_[stamp] != no_column; }
    int column(Stamp stamp) const { return stamps_[stamp]; }
    const char *quoted(Stamp stamp) const { return shape_.quoted(stamps_[stamp]); }
    // Those of `stamps` that the table has.
    Array<int> columns(std::initializer_list<Stamp> stamps) const;
    Columns all_columns() const { return all_columns_; }
    Columns end_columns() const { return end_columns_; }
    void require(const char *feature, std::initializer_list<Stamp> stamps) const;
    const TimeType &period() const { return period_; }
    Moment open_end() const { return open_end_.value_or(never); }

    const char *current_sql() const { return current_sql_; }
    const char *closed_sql() const { return psprintf("(%s) IS NOT TRUE", current_sql_); }
    // In these, $1 is a timestamptz or a run id, and $2 the whole row. None is true for the NULL row of an outer join.
    const char *valid_at_sql() const;
    const char *ended_by_sql() const;
    const char *valid_after_run_sql() const;
    // True for a flag that is neither of its two values, nor NULL.
    const char *odd_flag_sql() const;

    // A NULL start is the beginning of time, and an open end is `never`.
    Moment start_of(const Row &row) const;
    Moment end_of(const Row &row) const;
    int64 number(Stamp stamp, const Row &row) const;
    // A version without a number is the first.
    int64 next_version(const Row &row) const {
        return has(version_stamp) && !row.nulls[column(version_stamp)] ? number(version_stamp, row) + 1 : 2;
    }

    void set_start(const Row &row, Moment start, int64 run, int64 version) const;
    void set_end(const Row &row, Moment end, int64 run) const;
    void set_open(const Row &row) const;

private:
    void check_types(const Misfit &misfit);
    void read_period_settings(const Registration &registration, const Misfit &misfit);
    const char *compare(Stamp stamp, const char *comparison, const char *value) const;
    const char *or_null(Stamp stamp, const char *condition) const;
    void set_number(Stamp stamp, const Row &row, int64 value) const;

    const Shape &shape_;
    const char *table_;
    std::array<int, stamp_count> stamps_;
    std::array<Oid, stamp_count> types_{};
    Array<int> all_columns_;
    Array<int> end_columns_;
    TimeType period_;
    std::optional<Moment> open_end_;
    int64 end_offset_ = 0;
    std::array<const char *, 2> flag_texts_{};  // closed, current
    std::array<Datum, 2> flags_{};
    const char *current_sql_ = "true";
};

}  // namespace mh
