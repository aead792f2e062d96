#include "table/layout.h"

namespace mh {

Layout::Layout(const Shape &shape, const Registration &registration, const Misfit &misfit)
    : period(shape, registration, misfit),
      current(shape, registration.stamps[current_stamp], Flag::letters, "current_column", misfit),
      tombstone(shape, registration.stamps[tombstone_stamp], Flag::words, "tombstone_column", misfit),
      shape_(shape),
      table_(misfit.table),
      stamps_(registration.stamps) {
    stamps_[valid_from_stamp] = period.start_column();
    stamps_[valid_to_stamp] = period.end_column();
    all_columns_ = concatenated({stamps_});
    end_columns_ = columns({current_stamp, closed_run_stamp, valid_to_stamp});
    for (const Stamp stamp : {run_stamp, closed_run_stamp, version_stamp}) {
        if (!has(stamp))
            continue;
        number_types_[stamp] = getBaseType(shape[column(stamp)].atttypid);
        if (!is_whole_number_type(number_types_[stamp]))
            misfit.raise_type(stamp_arguments[stamp], shape[column(stamp)], "smallint, integer, bigint or numeric");
    }
    if (has(closed_run_stamp) && shape[column(closed_run_stamp)].attnotnull)
        misfit.raise(psprintf("closed_run_column \"%s\" must allow NULL", shape.name(column(closed_run_stamp))),
                     "Drop its NOT NULL.");
    if (current.exists())
        current_sql_ = current.is_set_sql();
    else if (period.has_end())
        current_sql_ = period.is_open_sql();
}

Array<int> Layout::columns(std::initializer_list<Stamp> stamps) const {
    Array<int> found;
    for (const Stamp stamp : stamps)
        if (has(stamp) && !contains(found, column(stamp)))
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

const char *Layout::live_sql(const char *condition) const {
    return tombstone.exists() ? psprintf("%s AND (%s) IS NOT TRUE", condition, tombstone.is_set_sql()) : condition;
}

const char *Layout::ended_by_sql(const char *time) const {
    return psprintf("%s AND (%s) IS NOT TRUE", period.ended_by_sql(time), current_sql_);
}

const char *Layout::written_by_sql(const char *run) const {
    const char *written = psprintf("%s OPERATOR(pg_catalog.<=) %s", quoted(run_stamp), run);
    if (shape_.holds_no_null(column(run_stamp)))
        return written;
    return psprintf("(%s OR %s IS NULL AND %s OPERATOR(pg_catalog.>=) 0)", written, quoted(run_stamp), run);
}

const char *Layout::valid_after_run_sql(const char *run, const char *row) const {
    const char *sql = live_sql(psprintf("%s AND (%s OR %s OPERATOR(pg_catalog.>) %s)", written_by_sql(run),
                                        current_sql_, quoted(closed_run_stamp), run));
    if (current.exists() || shape_.holds_no_null(column(run_stamp)))
        return sql;
    return psprintf("%s AND %s IS DISTINCT FROM NULL", sql, period.has_start() ? quoted(valid_from_stamp) : row);
}

Stamps Layout::read(const Row &row) const {
    return {period.of(row),
            is_current(row),
            tombstone.is_set(row),
            number(run_stamp, row),
            number(closed_run_stamp, row),
            number(version_stamp, row)};
}

void Layout::stamp(const Row &row, const Stamps &stamps, const Stamps *held) const {
    const auto differs = [&](auto Stamps::*part) { return !held || held->*part != stamps.*part; };
    if (!held || held->span.start != stamps.span.start)
        period.set(row, stamps.span);
    else if (differs(&Stamps::span))
        period.set_end(row, stamps.span);
    if (differs(&Stamps::current))
        current.set(row, stamps.current);
    if (differs(&Stamps::tombstone))
        tombstone.set(row, stamps.tombstone);
    if (differs(&Stamps::run))
        set_number(run_stamp, row, stamps.run);
    if (differs(&Stamps::number))
        set_number(version_stamp, row, stamps.number);
    if (has(closed_run_stamp) && differs(&Stamps::closed_run))
        stamps.current ? row.set_null(column(closed_run_stamp)) : set_number(closed_run_stamp, row, stamps.closed_run);
}

int64 Layout::number(Stamp stamp, const Row &row) const {
    if (!has(stamp) || row.nulls[column(stamp)])
        return 0;
    const Datum value = row.values[column(stamp)];
    switch (number_types_[stamp]) {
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
    const Oid type = number_types_[stamp];
    if ((type == INT2OID && value > PG_INT16_MAX) || (type == INT4OID && value > PG_INT32_MAX))
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("value " INT64_FORMAT " does not fit %s \"%s\"", value, stamp_arguments[stamp],
                       shape_.name(column(stamp))),
                errhint("Change the column's type to bigint."));
    row.set(column(stamp), type != NUMERICOID ? Int64GetDatum(value)
                                              : DirectFunctionCall2(numeric, NumericGetDatum(int64_to_numeric(value)),
                                                                    Int32GetDatum(shape_[column(stamp)].atttypmod)));
}

}  // namespace mh
