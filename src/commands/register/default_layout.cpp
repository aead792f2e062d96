#include "commands/register/default_layout.h"

#include "query/statement.h"
#include "table/time_type.h"

namespace mh {
namespace {

struct DefaultColumn {
    Stamp stamp;
    const char *name;
    const char *definition;
};

// The defaults make a row that is inserted by hand a current version of run 0.
constexpr std::array<DefaultColumn, 5> default_columns = {{
    {valid_from_stamp, "valid_from", "pg_catalog.timestamptz NOT NULL DEFAULT"},
    {valid_to_stamp, "valid_to", "pg_catalog.timestamptz"},
    {current_stamp, "is_current", "boolean NOT NULL DEFAULT true"},
    {run_stamp, "run_id", "bigint DEFAULT 0"},
    {closed_run_stamp, "closed_run_id", "bigint"},
}};

// What the rows already there start at, if their events say so.
const char *event_start_sql(const Shape &shape, const Registration &registration) {
    const TimeType order(shape[registration.order_column], nullptr);
    if (!order.is_time())
        return nullptr;
    const char *start = shape.quoted(registration.order_column);
    if (order.type() != TIMESTAMPTZOID)
        start = psprintf("%s::pg_catalog.timestamp AT TIME ZONE %s", start, quote_literal_cstr(registration.time_zone));
    // A NULL is refused later, by name.
    return psprintf("COALESCE(%s, valid_from)", start);
}

void add_columns(const Shape &shape, const Registration &registration) {
    const auto alter = [&](const char *how) {
        run_ddl({registration.target},
                [&] { return psprintf("ALTER TABLE %s %s", qualified_name(registration.target), how); });
    };
    const TimeType period(find_time_zone(registration.time_zone));
    const char *start = period.literal(registration.first_valid_from.value_or(GetCurrentTransactionStartTimestamp()));
    const char *open_end = registration.open_end ? period.literal(period.parse(registration.open_end)) : nullptr;

    alter(join(default_columns, ", ", [&](const DefaultColumn &column) {
        const char *value = "";
        if (column.stamp == valid_from_stamp)
            value = start;
        if (column.stamp == valid_to_stamp && open_end)
            value = psprintf("DEFAULT %s", open_end);
        return psprintf("ADD %s %s %s", column.name, column.definition, value);
    }));
    alter("ALTER valid_from SET DEFAULT pg_catalog.now()");
    // A rewrite, unlike an UPDATE, fires no trigger.
    if (const char *event_start = registration.event_time ? event_start_sql(shape, registration) : nullptr)
        alter(psprintf("ALTER valid_from TYPE pg_catalog.timestamptz USING %s", event_start));
}

// The five columns of an earlier call, whatever they are called by now.
bool has_default_stamps(const Shape &shape, const Registration &registration) {
    return registration.stamps[version_stamp] == no_column &&
           std::ranges::all_of(default_columns, [&](const DefaultColumn &column) {
               return shape.exists(registration.stamps[column.stamp]);
           });
}

}  // namespace

bool wants_default_layout(const Registration &registration) {
    return registration.history &&
           without(registration.stamps, std::array{no_column, registration.stamps[tombstone_stamp]}).empty();
}

void adopt_default_layout(Registration &registration, const std::optional<Registration> &previous) {
    const Shape shape = shape_of(registration.target);
    const bool is_as_before = previous && has_default_stamps(shape, *previous);
    if (is_as_before || std::ranges::all_of(default_columns, [&](const DefaultColumn &column) {
            return shape.find(column.name) != no_column;
        }))
        for (const DefaultColumn &column : default_columns)
            registration.stamps[column.stamp] = is_as_before ? previous->stamps[column.stamp] : shape.find(column.name);
}

void add_default_layout(Registration &registration) {
    const Shape shape = shape_of(registration.target);
    Array<const char *> present;
    for (const DefaultColumn &column : default_columns)
        if (const int found = shape.find(column.name); found != no_column)
            present.push(shape.quoted(found));
    if (!present.empty())
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("table \"%s\" has only some of the default history columns", get_rel_name(registration.target)),
            errdetail("Of valid_from, valid_to, is_current, run_id and closed_run_id it has: %s.", join(present, ", ")),
            errhint("Name its history columns, with current_column, valid_from_column, valid_to_column, run_column "
                    "and closed_run_column; or rename the columns that are data."));
    add_columns(shape, registration);
    for (const DefaultColumn &column : default_columns)
        registration.stamps[column.stamp] = get_attnum(registration.target, column.name) - 1;
}

}  // namespace mh
