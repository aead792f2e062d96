#include "layout.h"

namespace {

struct Role {
    std::string column;
    std::string argument;
    std::string type;
};

std::vector<Role> roles_of(const Layout &layout) {
    std::vector<Role> roles{{layout.valid_from, "valid_from_column", layout.period_type},
                            {layout.valid_to, "valid_to_column", layout.period_type},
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
    layout.flag = maybe(layout.valid_to.empty() ? 100 : 60, "latest");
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
    if (!layout.valid_from.empty() && !event_time && random.percent(30)) {
        layout.first_valid_from = test_epoch - 1000 * one_day;
    }
    return layout;
}

Instant Layout::as_stored(Instant instant) const {
    return period_type == "date" ? instant - (instant + zone.offset) % one_day : instant;
}

Instant Layout::wall_clock(Instant instant) const {
    return as_stored(instant) + (period_type == "timestamptz" ? 0 : zone.offset);
}

std::string Layout::flag_text(bool current) const {
    if (flag_type == "boolean") {
        return current ? "t" : "f";
    }
    if (flag_type == "text" || flag_type == "char(1)") {
        return current ? "Y" : "N";
    }
    return current ? "1" : "0";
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
    return definitions;
}

Lines Layout::register_arguments() const {
    Lines arguments;
    if (origin == Origin::named) {
        for (const Role &role : roles_of(*this)) {
            arguments.push_back(role.argument + " => " + pq::literal(role.column));
        }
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
    assign(flag, pq::literal(flag_text(true)));
    assign(version, "1");
    return assignments;
}

// Which run wrote or closed an event's version depends on the batching, so it is left out.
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
    add(flag, flag);
    add(run, event_time ? run + " > 0" : "coalesce(" + run + ", 0)");
    add(closed_run, event_time ? "nullif(" + closed_run + " > 0, false)" : closed_run);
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
    const auto run_text = [&](long long id) { return event_time ? "t" : std::to_string(id); };
    add(valid_from, std::to_string(wall_clock(lifetime.from)));
    add(valid_to, lifetime.to ? std::to_string(wall_clock(*lifetime.to) - end_offset) : "open");
    add(flag, flag_text(!lifetime.to));
    add(run, run_text(lifetime.run));
    add(closed_run, lifetime.to ? run_text(lifetime.closed_run) : "NULL");
    add(version, std::to_string(lifetime.number));
    return shown;
}
