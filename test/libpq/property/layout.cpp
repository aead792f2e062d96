#include "layout.h"

namespace {

struct Role {
    std::string column;
    std::string argument;
    std::string type;
};

std::string flag_value(const std::string &type, bool set) {
    if (type == "boolean") {
        return set ? "t" : "f";
    }
    if (type == "text" || type == "char(1)") {
        return set ? "Y" : "N";
    }
    return set ? "1" : "0";
}

std::string range_type(const Layout &layout) {
    if (layout.period_type == "date") {
        return "daterange";
    }
    return layout.period_type == "timestamp" ? "tsrange" : "tstzrange";
}

std::vector<Role> roles_of(const Layout &layout) {
    std::vector<Role> roles{{layout.valid_from, "valid_from_column", layout.period_type},
                            {layout.valid_to, "valid_to_column", layout.period_type},
                            {layout.range, "period_column", range_type(layout)},
                            {layout.flag, "current_column", layout.flag_type},
                            {layout.run, "run_column", layout.number_type},
                            {layout.closed_run, "closed_run_column", layout.number_type},
                            {layout.version, "version_column", layout.number_type}};
    std::erase_if(roles, [](const Role &role) { return role.column.empty(); });
    return roles;
}

void name_random_roles(Layout &layout, Random &random) {
    const auto maybe = [&](int chance, const char *name) { return random.percent(chance) ? name : ""; };
    const int period_chance = layout.event_time ? 100 : 85;
    layout.valid_from = maybe(period_chance, "starts");
    layout.valid_to = maybe(period_chance, "ends");
    layout.range = maybe(25, "during");
    if (!layout.range.empty()) {
        layout.valid_from = layout.valid_to = "";
    }
    layout.flag = maybe(layout.has_end() ? 60 : 100, "latest");
    layout.run = maybe(80, "written_by");
    layout.closed_run = maybe(layout.run.empty() ? 20 : 85, "closed_by");
    layout.version = maybe(layout.event_time ? 0 : 40, "revision");
    layout.flag_type = random.pick<std::string>({"boolean", "integer", "smallint", "numeric(1)", "text", "char(1)"});
    layout.number_type = random.pick<std::string>({"bigint", "integer", "smallint", "numeric", "numeric(9)"});
    layout.period_type = random.pick<std::string>({"timestamptz", "timestamp", "date"});
}

}  // namespace

Zone random_zone(Random &random) {
    return random.pick<Zone>({{"UTC", 0}, {"Asia/Kolkata", 11 * one_hour / 2}, {"Pacific/Honolulu", -10 * one_hour}});
}

Layout random_layout(Random &random, bool event_time) {
    using enum Layout::Origin;
    Layout layout;
    layout.event_time = event_time;
    layout.exact_runs = !event_time;
    layout.zone = random_zone(random);
    layout.origin = random.pick<Layout::Origin>({added, adopted, named, named, named});
    if (layout.origin == named) {
        name_random_roles(layout, random);
    }
    if (!layout.valid_to.empty()) {
        layout.open_end = random.pick<std::string>({"", "", "9999-12-31", "infinity"});
        if (random.percent(35)) {
            layout.end_offset = layout.period_type == "date" ? one_day : random.pick<Instant>({1, one_second});
        }
    }
    if (layout.has_start() && !event_time && random.percent(30)) {
        layout.first_valid_from = test_epoch - 1000 * one_day;
    }
    if (!event_time && random.percent(25)) {
        layout.tombstone = "gone";
        layout.tombstone_type = random.pick<std::string>({"boolean", "integer", "char(1)", "text"});
    }
    return layout;
}

Instant Layout::as_stored(Instant instant) const {
    return period_type == "date" ? instant - (instant + zone.offset) % one_day : instant;
}

bool Layout::covers(const Lifetime &lifetime, Instant at) const {
    return as_stored(lifetime.from) <= at && !ended_by(lifetime, at);
}

bool Layout::ended_by(const Lifetime &lifetime, Instant at) const {
    return lifetime.to && as_stored(*lifetime.to) <= at;
}

bool Layout::is_empty_range(Instant from, Instant to) const {
    return !range.empty() && as_stored(from) == as_stored(to);
}

bool Layout::is_another_day(Instant at, const Zone &session) const {
    return period_type == "date" && (has_start() || has_end()) && (at + session.offset) % one_day == 0 &&
           (at + session.offset) / one_day != (at + zone.offset) / one_day;
}

Instant Layout::wall_clock(Instant instant) const {
    return as_stored(instant) + (period_type == "timestamptz" ? 0 : zone.offset);
}

std::string Layout::flag_text(bool current) const { return flag_value(flag_type, current); }

std::string Layout::tombstone_text(bool set) const {
    if (tombstone_type == "text") {
        return set ? "True" : "False";
    }
    return flag_value(tombstone_type, set);
}

std::string Layout::open_end_sql() const {
    if (open_end.empty()) {
        return "NULL";
    }
    const std::string local = "timestamp " + pq::literal(open_end);
    return period_type == "timestamptz" ? local + " AT TIME ZONE " + pq::literal(zone.name) : local;
}

Lines Layout::column_definitions() const {
    Lines definitions;
    if (origin != Origin::added) {
        for (const Role &role : roles_of(*this)) {
            definitions.push_back(role.column + " " + role.type);
        }
    }
    if (!tombstone.empty()) {
        definitions.push_back(tombstone + " " + tombstone_type);
    }
    return definitions;
}

Lines Layout::register_arguments() const {
    Lines arguments;
    if (origin == Origin::named) {
        for (const Role &role : roles_of(*this)) {
            arguments.push_back(role.argument + " => " + pq::literal(role.column));
        }
    }
    if (!tombstone.empty()) {
        arguments.push_back("tombstone_column => " + pq::literal(tombstone));
    }
    if (!open_end.empty()) {
        arguments.push_back("open_end => " + pq::literal(open_end));
    }
    if (end_offset != 0) {
        arguments.push_back(end_offset == one_day ? "end_offset => '1 day'"
                                                  : "end_offset => '" + std::to_string(end_offset) + " microseconds'");
    }
    if (first_valid_from) {
        arguments.push_back("first_valid_from => " + timestamptz_sql(*first_valid_from));
    }
    if (event_time) {
        arguments.emplace_back("event_time => true");
    }
    return arguments;
}

Lines Layout::initial_assignments(Instant from) const {
    Lines assignments;
    const auto assign = [&](const std::string &column, const std::string &value) {
        if (!column.empty() && origin != Origin::added) {
            assignments.push_back(column + " = " + value);
        }
    };
    assign(valid_from, pq::literal(timestamp_text(wall_clock(from)) + "+00"));
    assign(valid_to, open_end_sql());
    assign(range, pq::literal("[" + timestamp_text(wall_clock(from)) + "+00,)"));
    assign(flag, pq::literal(flag_text(true)));
    assign(version, "1");
    if (!tombstone.empty()) {
        assignments.push_back(tombstone + " = " + pq::literal(tombstone_text(false)));
    }
    return assignments;
}

Lines Layout::select_list() const {
    Lines list;
    const auto add = [&](const std::string &column, const std::string &expression) {
        if (!column.empty()) {
            list.push_back(expression);
        }
    };
    add(valid_from, microseconds_sql(valid_from));
    add(valid_to, "CASE WHEN " + valid_to + " IS NOT DISTINCT FROM (" + open_end_sql() + ") THEN 'open' ELSE " +
                      microseconds_sql(valid_to) + "::text END");
    add(range, microseconds_sql("lower(" + range + ")") + " || ' ' || coalesce(" +
                   microseconds_sql("upper(" + range + ")") + "::text, 'open')");
    add(flag, flag);
    add(tombstone, tombstone);
    add(run, exact_runs ? "coalesce(" + run + ", 0)" : run + " > 0");
    add(closed_run, exact_runs ? closed_run : "nullif(" + closed_run + " > 0, false)");
    add(version, version);
    return list;
}

Lines Layout::show(const Lifetime &lifetime) const {
    Lines shown;
    const auto add = [&](const std::string &column, const std::string &text) {
        if (!column.empty()) {
            shown.push_back(text);
        }
    };
    const auto run_text = [&](long long id) { return exact_runs ? std::to_string(id) : "t"; };
    const std::string start = std::to_string(wall_clock(lifetime.from));
    const std::string end = lifetime.to ? std::to_string(wall_clock(*lifetime.to) - end_offset) : "open";
    add(valid_from, start);
    add(valid_to, end);
    add(range, start + " " + end);
    add(flag, flag_text(!lifetime.to));
    add(tombstone, tombstone_text(lifetime.tombstone));
    add(run, run_text(lifetime.run));
    add(closed_run, lifetime.to ? run_text(lifetime.closed_run) : "NULL");
    add(version, std::to_string(lifetime.number));
    return shown;
}
