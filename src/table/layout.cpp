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
      roles_(registration.roles),
      all_columns_(columns({current_role, run_role, closed_run_role, valid_from_role, valid_to_role, version_role})),
      end_columns_(columns({current_role, closed_run_role, valid_to_role})) {
    check_types(misfit);
    read_period_settings(registration, misfit);
    if (has(current_role)) {
        const Oid type = types_[current_role];
        flag_texts_ = is_text(type) ? std::array{"N", "Y"} : std::array{"0", "1"};
        const auto &attribute = shape[column(current_role)];
        for (size_t flag = 0; flag < 2; ++flag)
            flags_[flag] = input_value(flag_texts_[flag], attribute.atttypid, attribute.atttypmod);
        const char *current = is_text(type) ? "'Y'" : "1";
        current_sql_ = type == BOOLOID ? quoted(current_role) : compare(current_role, "=", current);
    } else if (has(valid_to_role)) {
        current_sql_ = open_end_ ? or_null(valid_to_role, compare(valid_to_role, "=", period_.literal(*open_end_)))
                                 : psprintf("%s IS NULL", quoted(valid_to_role));
    }
}

void Layout::check_types(const Misfit &misfit) {
    for (int role = 0; role < role_count; ++role) {
        if (roles_[role] == no_column)
            continue;
        const Oid type = types_[role] = getBaseType(shape_[roles_[role]].atttypid);
        const char *expected = nullptr;
        if (role == current_role) {
            if (type != BOOLOID && !is_number(type) && type != FLOAT4OID && type != FLOAT8OID && !is_text(type))
                expected = "boolean, a number (1/0) or text (Y/N)";
        } else if (role == valid_from_role || role == valid_to_role) {
            if (!TimeType(shape_[roles_[role]], nullptr).is_time())
                expected = "timestamptz, timestamp or date";
        } else if (!is_number(type)) {
            expected = "smallint, integer, bigint or numeric";
        }
        if (expected)
            misfit.raise(psprintf("%s \"%s\" cannot be of type %s", role_arguments[role], shape_.name(roles_[role]),
                                  format_type_be(type)),
                         psprintf("Its type must be %s.", expected));
    }
}

void Layout::read_period_settings(const Registration &registration, const Misfit &misfit) {
    for (const int column : columns({valid_from_role, valid_to_role})) {
        const TimeType type(shape_[column], find_time_zone(registration.time_zone));
        if (period_.is_time() && (type.type() != period_.type() || type.unit() != period_.unit()))
            misfit.raise(psprintf("period columns \"%s\" and \"%s\" have different types",
                                  shape_.name(roles_[valid_from_role]), shape_.name(column)),
                         "Give both the same type and precision.");
        period_ = type;
    }
    if (registration.open_end_iso)
        open_end_ = period_.parse(registration.open_end_iso);

    const Interval &offset = registration.end_offset;
    end_offset_ = offset.time + offset.day * USECS_PER_DAY;
    if (offset.month != 0 || end_offset_ < 0 || end_offset_ % period_.unit() != 0)
        misfit.raise(psprintf("end_offset does not fit column \"%s\"", shape_.name(roles_[valid_to_role])),
                     "Use a positive interval without months that the column can hold, such as '1 day' for a date.");

    for (const Role role : {closed_run_role, valid_to_role})
        if (has(role) && shape_[column(role)].attnotnull && !(role == valid_to_role && open_end_))
            misfit.raise(psprintf("%s \"%s\" must allow NULL", role_arguments[role], shape_.name(column(role))),
                         role == valid_to_role ? "Drop its NOT NULL, or pass open_end." : "Drop its NOT NULL.");
}

Array<int> Layout::columns(std::initializer_list<Role> roles) const {
    Array<int> found;
    for (const Role role : roles)
        if (has(role))
            found.push(column(role));
    return found;
}

void Layout::require(const char *feature, std::initializer_list<Role> roles) const {
    Array<const char *> absent;
    for (const Role role : roles)
        if (!has(role))
            absent.push(role_arguments[role]);
    if (!absent.empty())
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("%s needs %s, which table \"%s\" does not have", feature, join(absent, " and "), table_),
            errhint("Add what is missing to the table, and name all its history columns in merge_history.register()."));
}

const char *Layout::compare(Role role, const char *comparison, const char *value) const {
    return psprintf("%s OPERATOR(pg_catalog.%s) %s", quoted(role), comparison, value);
}

const char *Layout::or_null(Role role, const char *condition) const {
    return shape_[column(role)].attnotnull ? condition : psprintf("(%s IS NULL OR %s)", quoted(role), condition);
}

const char *Layout::valid_at_sql() const {
    const char *last_moment = period_.at_sql("$1", end_offset_);
    if (open_end_) {
        // An open end lies beyond every time, however late.
        const Moment before_open = std::min<Moment>(*open_end_, END_TIMESTAMP) - period_.unit();
        last_moment = psprintf("LEAST(%s, %s)", last_moment, period_.literal(before_open));
    }
    return psprintf("%s AND %s", compare(valid_from_role, "<=", period_.at_sql("$1", 0)),
                    or_null(valid_to_role, compare(valid_to_role, ">", last_moment)));
}

const char *Layout::ended_by_sql() const {
    return psprintf("%s AND %s", compare(valid_to_role, "<=", period_.at_sql("$1", end_offset_)), closed_sql());
}

const char *Layout::valid_after_run_sql() const {
    const char *written = compare(run_role, "<=", "$1");
    if (!shape_[column(run_role)].attnotnull)
        written = psprintf("(%s OR %s IS NULL AND $1 OPERATOR(pg_catalog.>=) 0)", written, quoted(run_role));
    const char *sql = psprintf("%s AND (%s OR %s)", written, current_sql_, compare(closed_run_role, ">", "$1"));
    if (has(current_role) || shape_[column(run_role)].attnotnull)
        return sql;
    return psprintf("%s AND %s IS DISTINCT FROM NULL", sql, has(valid_from_role) ? quoted(valid_from_role) : "$2");
}

const char *Layout::odd_flag_sql() const {
    return psprintf("%s AND %s", compare(current_role, "<>", quote_literal_cstr(flag_texts_[0])),
                    compare(current_role, "<>", quote_literal_cstr(flag_texts_[1])));
}

Moment Layout::start_of(const Row &row) const {
    const int at = column(valid_from_role);
    return at == no_column || row.nulls[at] ? DT_NOBEGIN : period_.read(row.values[at]);
}

Moment Layout::end_of(const Row &row) const {
    const int at = column(valid_to_role);
    if (at == no_column || row.nulls[at])
        return never;
    const Moment stored = period_.read(row.values[at]);
    if (stored == open_end_)
        return never;
    return TIMESTAMP_NOT_FINITE(stored) ? stored : stored + end_offset_;
}

int64 Layout::number(Role role, const Row &row) const {
    if (!has(role) || row.nulls[column(role)])
        return 0;
    const Datum value = row.values[column(role)];
    switch (types_[role]) {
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

void Layout::set_number(Role role, const Row &row, int64 value) const {
    if (!has(role))
        return;
    const Oid type = types_[role];
    if ((type == INT2OID && value > PG_INT16_MAX) || (type == INT4OID && value > PG_INT32_MAX))
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("value " INT64_FORMAT " does not fit %s \"%s\"", value, role_arguments[role],
                       shape_.name(column(role))),
                errhint("Change the column's type to bigint."));
    row.set(column(role), type != NUMERICOID ? Int64GetDatum(value)
                                             : DirectFunctionCall2(numeric, NumericGetDatum(int64_to_numeric(value)),
                                                                   Int32GetDatum(shape_[column(role)].atttypmod)));
}

void Layout::set_start(const Row &row, Moment start, int64 run, int64 version) const {
    if (has(valid_from_role))
        row.set(column(valid_from_role), period_.write(start));
    set_number(run_role, row, run);
    set_number(version_role, row, version);
}

void Layout::set_end(const Row &row, Moment end, int64 run) const {
    if (has(current_role))
        row.set(column(current_role), flags_[0]);
    if (has(valid_to_role))
        row.set(column(valid_to_role), period_.write(end - end_offset_));
    set_number(closed_run_role, row, run);
}

void Layout::set_open(const Row &row) const {
    for (const int column : end_columns_)
        row.set_null(column);
    if (has(current_role))
        row.set(column(current_role), flags_[1]);
    if (open_end_)
        row.set(column(valid_to_role), period_.write(*open_end_));
}

}  // namespace mh
