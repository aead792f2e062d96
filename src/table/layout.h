// A table's history columns: what "current", "closed" and "valid" mean in them, in rows and in SQL. Nothing else knows.
#pragma once

#include "table/flag.h"
#include "table/period.h"

namespace mh {

// What the history columns say of a version. Where the table lacks a column or it is NULL, a number is 0.
struct Stamps {
    bool is_live() const { return current && !tombstone; }

    Span span;
    bool current = true;
    bool tombstone = false;
    int64 run = 0;
    int64 closed_run = 0;
    int64 number = 0;
};

class Layout {
public:
    Layout(const Shape &shape, const Registration &registration, const Misfit &misfit);

    bool has(Stamp stamp) const { return column(stamp) != no_column; }
    // A range stands for both the start and the end.
    int column(Stamp stamp) const { return stamps_[stamp]; }
    const char *quoted(Stamp stamp) const { return shape_.quoted(column(stamp)); }
    // Those of `stamps` that the table has.
    Array<int> columns(std::initializer_list<Stamp> stamps) const;
    Columns all_columns() const { return all_columns_; }
    Columns end_columns() const { return end_columns_; }
    bool traces_runs() const { return has(run_stamp) && has(closed_run_stamp); }
    void require(const char *feature, std::initializer_list<Stamp> stamps) const;

    Stamps read(const Row &row) const;
    bool is_current(const Row &row) const {
        return current.exists() ? current.is_set(row) : !period.has_end() || period.is_open(row);
    }
    // Writes the history columns. With `held`, which the row holds now, only those that differ.
    void stamp(const Row &row, const Stamps &stamps, const Stamps *held = nullptr) const;

    // A tombstone is current, but not live.
    const char *current_sql() const { return current_sql_; }
    const char *live_sql(const char *condition) const;
    // None is true for the NULL row of an outer join. `time` and `run` are SQL, and so is `row`, for the whole row.
    const char *valid_at_sql(const char *time, Oid time_type = TIMESTAMPTZOID) const {
        return live_sql(period.contains_sql(time, time_type));
    }
    const char *ended_by_sql(const char *time) const;
    const char *written_by_sql(const char *run) const;
    const char *valid_after_run_sql(const char *run, const char *row) const;

    Period period;
    Flag current;
    Flag tombstone;

private:
    int64 number(Stamp stamp, const Row &row) const;
    void set_number(Stamp stamp, const Row &row, int64 value) const;

    const Shape &shape_;
    const char *table_;
    std::array<int, stamp_count> stamps_;
    std::array<Oid, stamp_count> number_types_{};
    Array<int> all_columns_;
    Array<int> end_columns_;
    const char *current_sql_ = "true";
};

}  // namespace mh
