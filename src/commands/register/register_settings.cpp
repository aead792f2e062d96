#include "commands/register/register_settings.h"

#include "table/indexes.h"

namespace mh {
namespace {

[[noreturn]] void refuse(const char *message, const char *hint) {
    Misfit{ERRCODE_INVALID_PARAMETER_VALUE, nullptr}.raise(message, hint);
}

struct Setting {
    const char *name;
    bool given;
};

void refuse_any(std::initializer_list<Setting> settings, const char *complaint, const char *hint) {
    for (const Setting &setting : settings)
        if (setting.given)
            refuse(psprintf("%s %s", setting.name, complaint), hint);
}

bool is_zero(const Interval &interval) { return interval.time == 0 && interval.day == 0 && interval.month == 0; }

void check_combination(const RegisterArguments &given) {
    const Setting overwrite = {"overwrite", !given.overwrite.empty()};
    const Setting first_valid_from = {"first_valid_from", given.first_valid_from.has_value()};
    if (!given.history) {
        const char *complaint = "cannot be used with a plain table";
        const char *hint = "A plain table is changed in place. Leave the argument out, or use history => true.";
        for (int stamp = 0; stamp < stamp_count; ++stamp)
            refuse_any({{stamp_arguments[stamp], given.stamps[stamp] != nullptr}}, complaint, hint);
        refuse_any({{"open_end", given.open_end != nullptr},
                    {"end_offset", !is_zero(given.end_offset)},
                    first_valid_from,
                    overwrite,
                    {"regenerate", !given.regenerate.empty()},
                    {"event_time", given.event_time}},
                   complaint, hint);
    }
    if (given.event_time)
        refuse_any({overwrite, {"version_column", given.stamps[version_stamp] != nullptr}, first_valid_from},
                   "cannot be used with event_time",
                   "The result would depend on the order in which events arrive. Leave the argument out.");
    if (!given.order_column)
        refuse_any({{"event_time", given.event_time}, {"tiebreak_column", given.tiebreak_column != nullptr}},
                   "needs order_column", "Name the column that says how new a row is.");
    if (given.first_valid_from && *given.first_valid_from > GetCurrentTimestamp())
        refuse("first_valid_from lies in the future", "Give a time before the oldest facts, such as '1900-01-01'.");
    if (given.time_zone && (strchr("+-", given.time_zone[0]) || isdigit(static_cast<uint8>(given.time_zone[0]))))
        refuse(psprintf("time_zone \"%s\" is ambiguous", given.time_zone),
               "ISO and POSIX give an offset opposite signs. Use a name, such as 'Europe/Istanbul' or 'UTC'.");
}

// A column has one purpose at most, except that the order columns may also be overwritten.
void check_purposes(const Shape &shape, const Registration &registration) {
    const auto purposes = make_zeroed<const char *>(shape.width());
    const auto claim = [&](int column, const char *purpose) {
        if (column == no_column)
            return;
        if (purposes[column] == purpose)
            refuse(psprintf("column \"%s\" is named twice in %s", shape.name(column), purpose),
                   "Name each column once.");
        if (purposes[column])
            refuse(psprintf("column \"%s\" is named twice, as %s and as %s", shape.name(column), purposes[column],
                            purpose),
                   "Name each column once.");
        purposes[column] = purpose;
    };
    for (const int column : registration.key)
        claim(column, "key");
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        claim(registration.stamps[stamp], stamp_arguments[stamp]);
    for (const int column : registration.regenerate)
        claim(column, "regenerate");
    claim(registration.order_column, "order_column");
    claim(registration.tiebreak_column, "tiebreak_column");
    for (const int column : registration.overwrite)
        if (column != registration.order_column && column != registration.tiebreak_column)
            claim(column, "overwrite");
}

void check_key_length(const Registration &registration) {
    const size_t ordering = !registration.event_time ? 0 : registration.tiebreak_column == no_column ? 1 : 2;
    if (registration.key.size() + ordering > INDEX_MAX_KEYS)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("key cannot have more than %zu columns", INDEX_MAX_KEYS - ordering),
                errdetail("An index has at most %d columns.", INDEX_MAX_KEYS));
}

}  // namespace

Registration resolve_settings(Relation relation, const RegisterArguments &arguments,
                              const std::optional<Registration> &previous) {
    check_combination(arguments);
    const Shape shape(relation->rd_att);
    const char *table = RelationGetRelationName(relation);
    const auto column = [&](const char *name, const char *argument) {
        const int found = name ? shape.find(name) : no_column;
        if (name && found == no_column)
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("column \"%s\" of table \"%s\" does not exist", name, table),
                    errhint("Name an existing column as %s.", argument));
        return found;
    };
    const auto columns = [&](Names names, const char *argument) {
        Array<int> found;
        for (const char *name : names)
            found.push(column(name, argument));
        return found;
    };

    Registration registration;
    registration.target = arguments.target;
    registration.history = arguments.history;
    registration.key =
        arguments.key.empty() && !arguments.history ? primary_key_of(relation) : columns(arguments.key, "key");
    if (registration.key.empty())
        refuse(
            psprintf(arguments.history ? "history table \"%s\" needs a key" : "table \"%s\" has no primary key", table),
            "Name the columns that identify a thing, such as key => '{id}'.");
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        registration.stamps[stamp] = column(arguments.stamps[stamp], stamp_arguments[stamp]);
    registration.open_end = arguments.open_end;
    registration.end_offset = arguments.end_offset;
    registration.first_valid_from = arguments.first_valid_from;
    // The periods already stored are in the zone already stored.
    const char *usual_zone = previous ? previous->time_zone : pg_get_timezone_name(session_timezone);
    registration.time_zone =
        pg_get_timezone_name(find_time_zone(arguments.time_zone ? arguments.time_zone : usual_zone));
    registration.overwrite = columns(arguments.overwrite, "overwrite");
    registration.regenerate = columns(arguments.regenerate, "regenerate");
    registration.order_column = column(arguments.order_column, "order_column");
    registration.tiebreak_column = column(arguments.tiebreak_column, "tiebreak_column");
    registration.event_time = arguments.event_time;
    check_key_length(registration);
    return registration;
}

void complete_settings(const Shape &shape, Registration &registration) {
    check_purposes(shape, registration);
    const auto lacks = [&](Stamp stamp) { return registration.stamps[stamp] == no_column; };
    if (registration.history && lacks(current_stamp) && lacks(valid_to_stamp))
        refuse("a history table needs current_column or valid_to_column",
               "Name one of them too, or name no history column to get the default layout.");

    const auto need = [&](Stamp stamp, std::initializer_list<Setting> settings) {
        for (const Setting &setting : settings)
            if (setting.given && lacks(stamp))
                ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                        errmsg("%s needs %s", setting.name, stamp_arguments[stamp]), errhint("Name that column too."));
    };
    const Setting event_time = {"event_time", registration.event_time};
    need(valid_from_stamp, {{"first_valid_from", registration.first_valid_from.has_value()}, event_time});
    need(valid_to_stamp, {{"open_end", registration.open_end != nullptr},
                          {"end_offset", !is_zero(registration.end_offset)},
                          event_time});

    if (!registration.open_end)
        return;
    const TimeType period(shape[registration.stamps[valid_to_stamp]], find_time_zone(registration.time_zone));
    if (!period.is_time())
        return;
    const Moment open_end = period.parse(registration.open_end);
    if (open_end <= far_ahead())
        refuse(psprintf("open_end \"%s\" is not far in the future", registration.open_end),
               "Use a time that no period will reach, such as '9999-12-31' or 'infinity'.");
    registration.open_end_iso = period.iso(open_end);
}

}  // namespace mh
