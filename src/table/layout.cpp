#include "table/layout.h"

namespace mh {
namespace {

bool is_number(Oid type) { return type == INT2OID || type == INT4OID || type == INT8OID || type == NUMERICOID; }

bool is_text(Oid type) { return type == TEXTOID || type == VARCHAROID || type == BPCHAROID || type == CHAROID; }

}  // namespace

void Misfit::raise(const char *message, const char *hint) const {
    const bool since_register = sqlstate == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
    ereport(ERROR, errcode(sqlstate), errmsg("%s", message),
            since_register ? errdetail("Table \"%s\" has changed since it was registered.", table) : 0,
            errhint("%s", since_register ? "Take the change back, or call merge_history.register() again." : hint));
}

Layout::Layout(const Shape &shape, const Registration &registration, const Misfit &misfit)
    : shape_(shape),
      table_(misfit.table),
      stamps_(registration.stamps),
      all_columns_(
          columns({current_stamp, run_stamp, closed_run_stamp, valid_from_stamp, valid_to_stamp, version_stamp})),
      end_columns_(columns({current_stamp, closed_run_stamp, valid_to_stamp})) {
    check_types(misfit);
    read_period_settings(registration, misfit);
    if (has(current_stamp)) {
        const Oid type = types_[current_stamp];
        flag_texts_ = is_text(type) ? std::array{"N", "Y"} : std::array{"0", "1"};
        const auto &attribute = shape[column(current_stamp)];
        for (size_t flag = 0; flag < 2; ++flag)
            flags_[flag] = input_value(flag_texts_[flag], attribute.atttypid, attribute.atttypmod);
        const char *current = is_text(type) ? "'Y'" : "1";
        current_sql_ = type == BOOLOID ? quoted(current_stamp) : compare(current_stamp, "=", current);
    } else if (has(valid_to_stamp)) {
        current_sql_ = open_end_ ? or_null(valid_to_stamp, compare(valid_to_stamp, "=", period_.literal(*open_end_)))
                                 : psprintf("%s IS NULL", quoted(valid_to_stamp));
    }
}

void Layout::check_types(const Misfit &misfit) {
    for (int stamp = 0; stamp < stamp_count; ++stamp) {
        if (stamps_[stamp] == no_column)
            continue;
        const Oid type = types_[stamp] = getBaseType(shape_[stamps_[stamp]].atttypid);
        const char *expected = nullptr;
        if (stamp == current_stamp) {
            if (type != BOOLOID && !is_number(type) && type != FLOAT4OID && type != FLOAT8OID && !is_text(type))
                expected = "boolean, a number (1/0) or text (Y/N)";
        } else if (stamp == valid_from_stamp || stamp == valid_to_stamp) {
            if (!TimeType(shape_[stamps_[stamp]], nullptr).is_time())
                expected = "timestamptz, timestamp or date";
        } else if (!is_number(type)) {
            expected = "smallint, integer, bigint or numeric";
        }
        if (expected)
            misfit.raise(psprintf("%s \"%s\" cannot be of type %s", stamp_arguments[stamp], shape_.name(stamps_[stamp]),
                                  format_type_be(type)),
                         psprintf("Its type must be %s.", expected));
    }
}

void Layout::read_period_settings(const Registration &registration, const Misfit &misfit) {
    for (const int column : columns({valid_from_stamp, valid_to_stamp})) {
        const TimeType type(shape_[column], find_time_zone(registration.time_zone));
        if (period_.is_time() && (type.type() != period_.type() || type.unit() != period_.unit()))
            misfit.raise(psprintf("period columns \"%s\" and \"%s\" have different types",
                                  shape_.name(stamps_[valid_from_stamp]), shape_.name(column)),
                         "Give both the same type and precision.");
        period_ = type;
    }
    if (registration.open_end_iso)
        open_end_ = period_.parse(registration.open_end_iso);

    const Interval &offset = registration.end_offset;
    end_offset_ = offset.time + offset.day * USECS_PER_DAY;
    if (offset.month != 0 || end_offset_ < 0 || end_offset_ % period_.unit() != 0)
        misfit.raise(psprintf("end_offset does not fit column \"%s\"", shape_.name(stamps_[valid_to_stamp])),
                     "Use a positive interval without months that the column can hold, such as '1 day' for a date.");

    for (const Stamp stamp : {closed_run_stamp, valid_to_stamp})
        if (has(stamp) && shape_[column(stamp)].attnotnull && !(stamp == valid_to_stamp && open_end_))
            misfit.raise(psprintf("%s \"%s\" must allow NULL", stamp_arguments[stamp], shape_.name(column(stamp))),
                         stamp == valid_to_stamp ? "Drop its NOT NULL, or pass open_end." : "Drop its NOT NULL.");
}

Array<int> Layout::columns(std::initializer_list<Stamp> stamps) const {
    Array<int> found;
    for (const Stamp stamp : stamps)
        if (has(stamp))
            found.push(column(stamp));
    return found;
}

void Layout::require(const char *feature, std::initializer_list<Stamp> stamps) const {
    Array<const char *> absent;
    for (const Stamp stamp : stamps)
        if (!has(stamp))
            absent.push(stamp_arguments[stamp]);
    if (!absent.empty())
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("%s needs %s, which table \"%s\" does not have", feature, join(absent, " and "), table_),
            errhint("Add what is missing to the table, and name all its history columns in merge_history.register()."));
}

const char *Layout::compare(Stamp stamp, const char *comparison, const char *value) const {
    return psprintf("%s OPERATOR(pg_catalog.%s) %s", quoted(stamp), comparison, value);
}

const char *Layout::or_null(Stamp stamp, const char *condition) const {
    return shape_[column(stamp)].attnotnull ? condition : psprintf("(%s IS NULL OR %s)", quoted(stamp), condition);
}

const char *Layout::valid_at_sql() const {
    const char *last_moment = period_.at_sql("$1", end_offset_);
    if (open_end_) {
        // An open end lies beyond every time, however late.
        const Moment before_open = std::min<Moment>(*open_end_, END_TIMESTAMP) - period_.unit();
        last_moment = psprintf("LEAST(%s, %s)", last_moment, period_.literal(before_open));
    }
    return psprintf("%s AND %s", compare(valid_from_stamp, "<=", period_.at_sql("$1", 0)),
                    or_null(valid_to_stamp, compare(valid_to_stamp, ">", last_moment)));
}

const char *Layout::ended_by_sql() const {
    return psprintf("%s AND %s", compare(valid_to_stamp, "<=", period_.at_sql("$1", end_offset_)), closed_sql());
}

const char *Layout::valid_after_run_sql() const {
    const char *written = compare(run_stamp, "<=", "$1");
    if (!shape_[column(run_stamp)].attnotnull)
        written = psprintf("(%s OR %s IS NULL AND $1 OPERATOR(pg_catalog.>=) 0)", written, quoted(run_stamp));
    const char *sql = psprintf("%s AND (%s OR %s)", written, current_sql_, compare(closed_run_stamp, ">", "$1"));
    if (has(current_stamp) || shape_[column(run_stamp)].attnotnull)
        return sql;
    return psprintf("%s AND %s IS DISTINCT FROM NULL", sql, has(valid_from_stamp) ? quoted(valid_from_stamp) : "$2");
}

const char *Layout::odd_flag_sql() const {
    return psprintf("%s AND %s", compare(current_stamp, "<>", quote_literal_cstr(flag_texts_[0])),
                    compare(current_stamp, "<>", quote_literal_cstr(flag_texts_[1])));
}

Moment Layout::start_of(const Row &row) const {
    const int at = column(valid_from_stamp);
    return at == no_column || row.nulls[at] ? DT_NOBEGIN : period_.read(row.values[at]);
}

Moment Layout::end_of(const Row &row) const {
    const int at = column(valid_to_stamp);
    if (at == no_column || row.nulls[at])
        return never;
    const Moment stored = period_.read(row.values[at]);
    if (stored == open_end_)
        return never;
    return TIMESTAMP_NOT_FINITE(stored) ? stored : stored + end_offset_;
}

int64 Layout::number(Stamp stamp, const Row &row) const {
    if (!has(stamp) || row.nulls[column(stamp)])
        return 0;
    const Datum value = row.values[column(stamp)];
    switch (types_[stamp]) {
        case INT2OID:
            return DatumGetInt16(value);
        case INT4OID:
            return DatumGetInt32(value);
        case INT8OID:
            return DatumGetInt64(value);
        default:
            return DatumGetInt64(DirectFunctionCall1(numeric_int8, value));
    }
}

void Layout::set_number(Stamp stamp, const Row &row, int64 value) const {
    if (!has(stamp))
        return;
    const Oid type = types_[stamp];
    if ((type == INT2OID && value > PG_INT16_MAX) || (type == INT4OID && value > PG_INT32_MAX))
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("value " INT64_FORMAT " does not fit %s \"%s\"", value, stamp_arguments[stamp],
                       shape_.name(column(stamp))),
                errhint("Change the column's type to bigint."));
    row.set(column(stamp), type != NUMERICOID ? Int64GetDatum(value)
                                              : DirectFunctionCall2(numeric, NumericGetDatum(int64_to_numeric(value)),
                                                                    Int32GetDatum(shape_[column(stamp)].atttypmod)));
}

void Layout::set_start(const Row &row, Moment start, int64 run, int64 version) const {
    if (has(valid_from_stamp))
        row.set(column(valid_from_stamp), period_.write(start));
    set_number(run_stamp, row, run);
    set_number(version_stamp, row, version);
}

void Layout::set_end(const Row &row, Moment end, int64 run) const {
    if (has(current_stamp))
        row.set(column(current_stamp), flags_[0]);
    if (has(valid_to_stamp))
        row.set(column(valid_to_stamp), period_.write(end - end_offset_));
    set_number(closed_run_stamp, row, run);
}

void Layout::set_open(const Row &row) const {
    for (const int column : end_columns_)
        row.set_null(column);
    if (has(current_stamp))
        row.set(column(current_stamp), flags_[1]);
    if (open_end_)
        row.set(column(valid_to_stamp), period_.write(*open_end_));
}

}  // namespace mh
