#include "commands/register/settings.h"

#include "catalog/references.h"
#include "table/indexes.h"

namespace mh {
namespace {

struct Reader {
    int column(const char *name, const Setting &setting) const {
        const int found = name ? shape.find(name) : no_column;
        if (name && found == no_column)
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("column \"%s\" of table \"%s\" does not exist", name, table),
                    errhint("Name an existing column as %s.", setting.name));
        return found;
    }

    void operator()(const Setting &setting, int &value) const {
        value = column(call.at(setting.name).string(), setting);
    }
    void operator()(const Setting &setting, Array<int> &value) const {
        for (const char *name : call.at(setting.name).names(setting.name))
            value.push(column(name, setting));
    }
    void operator()(const Setting &setting, bool &value) const { value = call.at(setting.name).boolean(value); }
    void operator()(const Setting &setting, const char *&value) const { value = call.at(setting.name).string(); }
    void operator()(const Setting &setting, Interval &value) const { value = call.at(setting.name).interval(); }
    void operator()(const Setting &setting, std::optional<TimestampTz> &value) const {
        value = call.at(setting.name).integer();
    }

    Call &call;
    const Shape &shape;
    const char *table;
};

// A value as an argument would give it; null if it is the default, or names only columns that were dropped.
struct Speller {
    static const char *literal(Datum value, Oid type) { return quote_literal_cstr(output_value(value, type)); }

    const char *operator()(int column, int) const {
        return shape.exists(column) ? quote_literal_cstr(shape.name(column)) : nullptr;
    }
    const char *operator()(const Array<int> &columns, const Array<int> &) const {
        Array<Datum> names;
        for (const int column : columns)
            if (shape.exists(column))
                names.push(CStringGetTextDatum(shape.name(column)));
        return names.empty() ? nullptr : literal(text_array(names), TEXTARRAYOID);
    }
    const char *operator()(bool value, bool usual) const { return value == usual ? nullptr : value ? "true" : "false"; }
    const char *operator()(const char *value, const char *) const {
        return value ? quote_literal_cstr(value) : nullptr;
    }
    const char *operator()(const Interval &value, const Interval &) const {
        return is_zero(value) ? nullptr : literal(PointerGetDatum(&value), INTERVALOID);
    }
    const char *operator()(std::optional<TimestampTz> value, std::optional<TimestampTz>) const {
        return value ? literal(TimestampTzGetDatum(*value), TIMESTAMPTZOID) : nullptr;
    }

    static bool is_zero(const Interval &interval) {
        return interval.time == 0 && interval.day == 0 && interval.month == 0;
    }

    const Shape &shape;
};

void check_combination(const Shape &shape, const Registration &given) {
    const Registration usual;
    for_each_setting(
        [&](const Setting &setting, const auto &value, const auto &usual_value) {
            if (!Speller{shape}(value, usual_value))
                return;
            refuse_if(given.kind() == Kind::plain && !setting.suits_plain,
                      psprintf("%s cannot be used with a plain table", setting.name),
                      "A plain table is changed in place. Leave the argument out, or use history => true.");
            refuse_if(given.kind() == Kind::events && !setting.suits_events,
                      psprintf("%s cannot be used with event_time", setting.name),
                      "The result would depend on the order in which events arrive. Leave the argument out.");
        },
        given, usual);

    refuse_if(given.order_column == no_column && (given.event_time || given.tiebreak_column != no_column),
              psprintf("%s needs order_column", given.event_time ? "event_time" : "tiebreak_column"),
              "Name the column that says how new a row is.");
    refuse_if(given.stamps[period_stamp] != no_column &&
                  (given.stamps[valid_from_stamp] != no_column || given.stamps[valid_to_stamp] != no_column ||
                   !Speller::is_zero(given.end_offset)),
              "period_column cannot be used with valid_from_column, valid_to_column or end_offset",
              "The range holds both the start and the end.");
    refuse_if(given.first_valid_from && *given.first_valid_from > GetCurrentTimestamp(),
              "first_valid_from lies in the future", "Give a time before the oldest facts, such as '1900-01-01'.");
    if (given.time_zone)
        refuse_if(strchr("+-", given.time_zone[0]) || isdigit(static_cast<uint8>(given.time_zone[0])),
                  psprintf("time_zone \"%s\" is ambiguous", given.time_zone),
                  "ISO and POSIX give an offset opposite signs. Use a name, such as 'Europe/Istanbul' or 'UTC'.");
}

// A column has one purpose at most, except that a time or an order can also be overwritten or untracked.
void check_purposes(const Shape &shape, const Registration &registration) {
    const auto purposes = make_zeroed<const char *>(shape.width());
    const auto claim = [&](Columns columns, const char *purpose, Columns shared = {}) {
        for (const int column : columns) {
            if (column == no_column || contains(shared, column))
                continue;
            if (const char *other = std::exchange(purposes[column], purpose))
                refuse_if(true,
                          other == purpose ? psprintf("column \"%s\" is named twice in %s", shape.name(column), purpose)
                                           : psprintf("column \"%s\" is named twice, as %s and as %s",
                                                      shape.name(column), other, purpose),
                          "Name each column once.");
        }
    };
    const std::array order = {registration.order_column, registration.tiebreak_column};
    claim(registration.key, "key");
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        claim({&registration.stamps[stamp], 1}, stamp_arguments[stamp]);
    claim(registration.regenerate, "regenerate");
    claim({&order[0], 1}, "order_column");
    claim({&order[1], 1}, "tiebreak_column");
    claim({&registration.inferred_column, 1}, "inferred_column");
    claim(registration.overwrite, "overwrite", order);
    claim(registration.overwrite_all, "overwrite_all");
    claim(registration.untracked, "untracked", concatenated({order, registration.regenerate}));
    claim({&registration.dated_by, 1}, "dated_by",
          concatenated(
              {order, registration.key, registration.regenerate, registration.overwrite, registration.untracked}));
}

void check_key_length(const Registration &registration) {
    const size_t ordering = !registration.event_time ? 0 : registration.tiebreak_column == no_column ? 1 : 2;
    if (registration.key.size() + ordering > INDEX_MAX_KEYS)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("key cannot have more than %zu columns", INDEX_MAX_KEYS - ordering),
                errdetail("An index has at most %d columns.", INDEX_MAX_KEYS));
}

}  // namespace

Registration read_settings(Relation relation, Call &call, const std::optional<Registration> &previous) {
    const Shape shape(relation->rd_att);
    const char *table = RelationGetRelationName(relation);
    Registration registration;
    registration.target = RelationGetRelid(relation);
    for_each_setting(Reader{call, shape, table}, registration);
    check_combination(shape, registration);

    if (registration.key.empty() && !registration.history)
        registration.key = primary_key_of(relation);
    refuse_if(
        registration.key.empty(),
        psprintf(registration.history ? "history table \"%s\" needs a key" : "table \"%s\" has no primary key", table),
        "Name the columns that identify a thing, such as key => '{id}'.");
    // The periods already stored are in the zone already stored.
    const char *usual_zone = previous ? previous->time_zone : pg_get_timezone_name(session_timezone);
    registration.time_zone =
        pg_get_timezone_name(find_time_zone(registration.time_zone ? registration.time_zone : usual_zone));
    check_key_length(registration);
    return registration;
}

void check_nothing_is_dropped(Relation relation, Call &call, const Registration &previous, const Registration &next) {
    const Shape shape(relation->rd_att);
    const Speller spell = {shape};
    const Registration usual;
    Registration given = next;
    given.time_zone = call.at("time_zone").string();
    if (call.at("key").names("key").empty() && !std::ranges::is_permutation(previous.key, next.key))
        given.key.clear();

    Array<const char *> dropped;
    Array<const char *> arguments = {quote_literal_cstr(visible_name(next.target))};
    for_each_setting(
        [&](const Setting &setting, const auto &before, const auto &now, const auto &usual_value) {
            const char *value = spell(now, usual_value);
            if (!value && strcmp(setting.name, "time_zone") != 0) {
                value = spell(before, usual_value);
                if (value)
                    dropped.push(setting.name);
            }
            if (value)
                arguments.push(psprintf("%s => %s", setting.name, value));
        },
        previous, given, usual);
    if (!dropped.empty())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("registering table \"%s\" again would drop %s", RelationGetRelationName(relation),
                       join(dropped, ", ")),
                errdetail("If that is meant, add replace => true."),
                errhint("To keep %s: SELECT merge_history.register(%s);", dropped.size() == 1 ? "it" : "them",
                        join(arguments, ", ")));
}

void check_settings(const Shape &shape, Registration &registration) {
    refuse_if(registration.key.empty() || !registration.time_zone, "the settings of a table are incomplete",
              "Register it again.");
    const char *zone = std::exchange(registration.time_zone, nullptr);
    check_combination(shape, registration);
    registration.time_zone = zone;
    check_key_length(registration);
    complete_settings(shape, registration);
}

void renumber_settings(Registration &registration, Columns numbers) {
    const size_t key_width = registration.key.size();
    bool is_complete = true;
    for_each_setting(
        [&]<typename T>(const Setting &, T &value) {
            if constexpr (std::is_same_v<T, Array<int>>) {
                value = renumbered(value, numbers);
            } else if constexpr (std::is_same_v<T, int>) {
                const Array<int> found = renumbered({&value, 1}, numbers);
                is_complete &= value == no_column || !found.empty();
                value = found.empty() ? no_column : found[0];
            }
        },
        registration);
    if (!is_complete || registration.key.size() != key_width)
        Misfit{ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, get_rel_name(registration.target)}.raise(
            "a registered column was dropped", "");
}

void complete_settings(const Shape &shape, Registration &registration) {
    check_purposes(shape, registration);
    const int range = registration.stamps[period_stamp];
    const auto lacks = [&](Stamp stamp) { return registration.stamps[stamp] == no_column && range == no_column; };
    refuse_if(registration.history && lacks(current_stamp) && lacks(valid_to_stamp),
              "a history table needs current_column or valid_to_column",
              "Name one of them too, or name no history column to get the default layout.");

    const auto need = [&](Stamp stamp, const char *setting, bool given) {
        if (given && lacks(stamp))
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("%s needs %s", setting, stamp_arguments[stamp]), errhint("Name that column too."));
    };
    need(valid_from_stamp, "first_valid_from", registration.first_valid_from.has_value());
    need(valid_from_stamp, "dated_by", registration.dated_by != no_column);
    need(valid_from_stamp, "event_time", registration.event_time);
    need(valid_to_stamp, "open_end", registration.open_end);
    need(valid_to_stamp, "end_offset", !Speller::is_zero(registration.end_offset));
    need(valid_to_stamp, "event_time", registration.event_time);

    if (!registration.open_end)
        return;
    const TimeType clock =
        clock_of(shape[range != no_column ? range : registration.stamps[valid_to_stamp]], registration.time_zone);
    if (!clock.is_time())
        return;
    const Moment open_end = clock.parse(registration.open_end);
    refuse_if(open_end <= far_ahead(), psprintf("open_end \"%s\" is not far in the future", registration.open_end),
              "Use a time that no period will reach, such as '9999-12-31' or 'infinity'.");
    registration.open_end_iso = clock.iso(open_end);
}

}  // namespace mh
