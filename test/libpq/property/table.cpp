#include "table.h"

#include <algorithm>

namespace {

using Role = Column::Role;
using OnChange = Column::OnChange;
using Partitioning = Table::Partitioning;

constexpr int second_key_values = 4;

void add_data_columns(Table &table, Random &random, bool wide_values) {
    Lines names{"note", "Unit Price", "order", "size"};
    names.resize(1 + random.next() % names.size());
    for (const std::string &name : names) {
        const bool wide = wide_values && random.percent(8);
        table.columns.push_back({name, Role::data, wide ? &wide_text_type() : random.pick(data_types())});
        if (!wide && random.percent(30)) {
            table.columns.back().default_value = 1;
        }
    }
}

void add_order_columns(Table &table, Random &random, Table::Kind kind) {
    if (kind == Table::Kind::event_time) {
        table.columns.push_back({"happened", Role::order, random.pick(time_types())});
    } else if (kind != Table::Kind::restated && random.percent(45)) {
        table.columns.push_back({"edited", Role::order, random.pick(order_types())});
    }
    if (table.find(Role::order) && random.percent(50)) {
        table.columns.push_back({"position", Role::tiebreak, &bigint_type()});
    }
}

// Returns the role of the column that dates the versions.
Role add_date(Table &table, Random &random) {
    if (const auto order = table.find(Role::order); order && random.percent(70)) {
        table.columns[*order].type = random.pick(time_types());
        return Role::order;
    }
    table.columns.push_back({"dated", Role::date, random.pick(time_types())});
    return Role::date;
}

void choose_regenerate(Table &table, Random &random) {
    for (Column &column : table.columns) {
        column.regenerate = column.default_value != null_value && random.percent(40);
    }
    if (random.percent(25)) {
        table.columns.push_back({"stamp", Role::stamp, &bigint_type(), null_value, true});
    }
}

// The order and tiebreak columns go together, as an event-time table needs.
void choose_on_change(Table &table, OnChange on_change, Random &random) {
    const bool times = on_change != OnChange::overwrite_all && random.percent(70);
    for (Column &column : table.columns) {
        const bool is_time = column.role == Role::order || column.role == Role::tiebreak || column.role == Role::date;
        if (!column.regenerate && (is_time ? times : column.is_data() && random.percent(30))) {
            column.on_change = on_change;
        }
    }
}

void choose_column_settings(Table &table, Table::Kind kind, Random &random) {
    if (kind == Table::Kind::history) {
        choose_regenerate(table, random);
        for (const OnChange on_change : {OnChange::overwrite, OnChange::overwrite_all}) {
            if (random.percent(30)) {
                choose_on_change(table, on_change, random);
            }
        }
    }
    if (kind != Table::Kind::restated && random.percent(kind == Table::Kind::event_time ? 60 : 25)) {
        choose_on_change(table, OnChange::untracked, random);
    }
    if ((kind == Table::Kind::plain || kind == Table::Kind::history) && random.percent(25)) {
        table.columns.push_back({"guessed", Role::inferred, random.percent(50) ? &boolean_type() : &integer_type(), 0});
    }
}

Layout layout_for(Table::Kind kind, Random &random) {
    Layout layout;
    do {
        layout = random_layout(random, kind == Table::Kind::event_time);
    } while (kind == Table::Kind::restated && (!layout.has_period() || layout.first_valid_from));
    layout.exact_runs = kind == Table::Kind::history;
    return layout;
}

bool can_exclude_overlaps(const Table &table) {
    return table.layout && !table.layout->range.empty() && table.partitioning == Partitioning::none &&
           !table.any([](const Column &column) {
               return column.is_key() &&
                      (column.type->declared == "tsvector" || column.type->declared.contains("COLLATE"));
           });
}

bool has_hashable_key(const Table &table) {
    const std::string &key_type = table.columns[*table.find(Role::key)].type->declared;
    return key_type != "money" && key_type != "tsvector";
}

Partitioning random_partitioning(const Table &table, Random &random) {
    std::vector<Partitioning> possible{Partitioning::by_region};
    if (has_hashable_key(table)) {
        possible.push_back(Partitioning::by_key);
    }
    if (table.layout && table.layout->origin != Layout::Origin::added) {
        if (!table.layout->flag.empty()) {
            possible.push_back(Partitioning::by_flag);
        }
        if (!table.layout->valid_to.empty()) {
            possible.push_back(Partitioning::by_valid_to);
        }
    }
    return random.percent(35) ? random.pick(possible) : Partitioning::none;
}

std::string definition_of(const Column &column) {
    std::string definition = column.quoted() + " " + column.type->declared;
    switch (column.role) {
        case Role::surrogate:
            return definition + " GENERATED ALWAYS AS IDENTITY";
        case Role::stamp:
            return definition + " DEFAULT nextval('" + column.sequence() + "')";
        case Role::generated:
            return definition + " GENERATED ALWAYS AS (2 * region) STORED";
        default:
            return column.default_value == null_value ? definition
                                                      : definition + " DEFAULT " + column.literal(column.default_value);
    }
}

// The PARTITION BY clause, then the bounds of each partition.
std::pair<std::string, Lines> partition_scheme(const Table &table) {
    switch (table.partitioning) {
        case Partitioning::none:
            break;
        case Partitioning::by_key:
            return {"HASH (id)",
                    {"FOR VALUES WITH (MODULUS 2, REMAINDER 0)", "FOR VALUES WITH (MODULUS 2, REMAINDER 1)"}};
        case Partitioning::by_region:
            return {"LIST (region)", {"FOR VALUES IN (0)", "FOR VALUES IN (1, 2)", "DEFAULT"}};
        case Partitioning::by_flag:
            return {"LIST (" + table.layout->flag + ")",
                    {"FOR VALUES IN ('" + table.layout->flag_text(true) + "')", "DEFAULT"}};
        case Partitioning::by_valid_to:
            return {"RANGE (" + table.layout->valid_to + ")",
                    {"FOR VALUES FROM (MINVALUE) TO ('2021-03-04')", "FOR VALUES FROM ('2021-03-04') TO ('3000-01-01')",
                     "DEFAULT"}};
    }
    return {};
}

template <typename Predicate>
Lines quoted_names(const Table &table, Predicate wanted) {
    Lines names;
    for (const Column &column : table.columns) {
        if (wanted(column)) {
            names.push_back(column.quoted());
        }
    }
    return names;
}

Lines key_names(const Table &table) {
    return quoted_names(table, [](const Column &column) { return column.is_key(); });
}

bool key_is_primary(const Table &table) {
    return !table.layout && !table.null_keys && table.partitioning != Partitioning::by_region;
}

Table any_table(Random &random, Table::Kind kind, bool wide_values) {
    Table table;
    if (kind != Table::Kind::plain) {
        table.layout = layout_for(kind, random);
    }
    table.null_keys = random.percent(35);
    table.columns.push_back({"id", Role::key, random.pick(key_types())});
    if (random.percent(35)) {
        table.columns.push_back({"part", Role::second_key, random.percent(50) ? &text_type() : &integer_type()});
    }
    table.columns.push_back({"region", Role::region, &integer_type()});
    add_data_columns(table, random, wide_values);
    add_order_columns(table, random, kind);
    std::optional<Role> dating;
    if (kind == Table::Kind::history && table.layout->has_period() && random.percent(30)) {
        dating = add_date(table, random);
    }
    choose_column_settings(table, kind, random);
    if (kind != Table::Kind::event_time && random.percent(35)) {
        table.columns.push_back({"surrogate", Role::surrogate, &bigint_type()});
    }
    if (random.percent(10)) {
        table.columns.push_back({"twice", Role::generated, &integer_type()});
    }
    random.shuffle(table.columns);
    table.dated_by = dating ? table.find(*dating) : std::nullopt;
    table.partitioning = random_partitioning(table, random);
    table.excludes_overlaps = can_exclude_overlaps(table) && random.percent(50);
    table.has_trigger = random.percent(10);
    // Under row security, restating is refused, and so is a delete that comes before its key.
    table.has_policy = kind != Table::Kind::restated && !table.find(Role::order) && random.percent(15);
    // Nor does it let `overwrite_all` reach the versions that empty ranges have replaced.
    if (table.layout && !table.layout->range.empty() &&
        table.any([](const Column &column) { return column.on_change == OnChange::overwrite_all; })) {
        table.has_policy = false;
    }
    return table;
}

// A worker's sequence gives values too large for the models that store them, and cannot be a primary key alone.
bool can_be_distributed(const Table &table, Table::Kind kind) {
    const bool draws_values = kind == Table::Kind::restated
                                  ? table.find(Role::surrogate) && table.partitioning == Partitioning::none
                                  : table.any(&Column::from_sequence);
    return has_hashable_key(table) && !table.null_keys && !table.has_trigger && !table.has_policy && !draws_values;
}

}  // namespace

std::string Column::literal(Value value) const {
    return value == null_value ? "NULL" : pq::literal(type->stored(value));
}

std::optional<std::size_t> Table::find(Column::Role role) const {
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].role == role) {
            return i;
        }
    }
    return std::nullopt;
}

bool Table::any(const std::function<bool(const Column &)> &test) const { return std::ranges::any_of(columns, test); }

bool Table::is_placeholder(const Row &row) const {
    const auto inferred = find(Role::inferred);
    return inferred && row[*inferred] == 1;
}

Instant Table::time_of(const Row &row, std::size_t column) const {
    const ValueType *type = columns[column].type;
    return test_epoch + row[column] * (type == &date_type() ? one_day : one_hour) -
           (type == &timestamptz_type() ? 0 : layout->zone.offset);
}

// With NULL keys, the values of each key column start one lower: at null_value.
Row Table::blank_row(Key key) const {
    Row row(columns.size(), null_value);
    const Value lowest = null_keys ? null_value : 0;
    const auto second = find(Role::second_key);
    row[*find(Role::key)] = lowest + (second ? key / second_key_values : key);
    if (second) {
        row[*second] = lowest + key % second_key_values;
    }
    return row;
}

Value Table::random_value(std::size_t column, Random &random) const {
    return null_value + random.below(columns[column].type->variety + 1);
}

Row Table::random_row(Key key, Random &random) const {
    Row row = blank_row(key);
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].is_data()) {
            row[i] = random_value(i, random);
        }
    }
    return row;
}

void Table::compute_generated(Row &row) const {
    if (const auto generated = find(Role::generated)) {
        const Value region = row[*find(Role::region)];
        row[*generated] = region == null_value ? null_value : 2 * region;
    }
}

Table random_table(Round &round, Table::Kind kind, bool wide_values) {
    Table table;
    do {
        table = any_table(round.random, kind, wide_values);
    } while (round.distributed && !can_be_distributed(table, kind));
    return table;
}

std::string create_statements(const Table &table, Random &random) {
    Lines statements{set_up_types};
    Lines definitions;
    const bool has_dropped_column = random.percent(25);
    if (has_dropped_column) {
        definitions.emplace_back("dropped bigint");
    }
    for (const Column &column : table.columns) {
        definitions.push_back(definition_of(column));
        if (column.role == Role::stamp) {
            statements.push_back("CREATE SEQUENCE " + column.sequence());
        }
    }
    if (table.layout) {
        for (const std::string &definition : table.layout->column_definitions()) {
            const auto place = random.below(static_cast<int>(definitions.size()) + 1);
            definitions.insert(definitions.begin() + place, definition);
        }
    }
    if (key_is_primary(table)) {
        definitions.push_back("PRIMARY KEY (" + join(key_names(table), ", ") + ")");
    } else if (table.find(Role::surrogate) && table.partitioning == Partitioning::none) {
        definitions.emplace_back("PRIMARY KEY (surrogate)");
    }
    if (table.excludes_overlaps) {
        definitions.push_back("EXCLUDE USING gist (" + join(key_names(table), " WITH =, ") + " WITH =, " +
                              table.layout->range + " WITH &&)");
    }

    const auto [scheme, bounds] = partition_scheme(table);
    statements.push_back("CREATE TABLE target (" + join(definitions, ", ") + ")" +
                         (scheme.empty() ? "" : " PARTITION BY " + scheme));
    // Dropped first, so that partitions are laid out differently from their parent.
    if (has_dropped_column) {
        statements.emplace_back("ALTER TABLE target DROP COLUMN dropped");
    }
    for (std::size_t i = 0; i < bounds.size(); ++i) {
        statements.push_back("CREATE TABLE target_" + std::to_string(i) + " PARTITION OF target " + bounds[i]);
    }
    if (random.percent(40)) {
        statements.emplace_back("CREATE INDEX ON target (region)");
    }
    if (random.percent(15)) {
        statements.emplace_back("CREATE INDEX ON target ((region + 1)) WHERE region > 1");
    }
    if (table.has_trigger) {
        statements.push_back(
            "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN coalesce(NEW, OLD); END';\n"
            "CREATE TRIGGER pass " +
            random.pick<std::string>({"BEFORE", "AFTER"}) +
            " INSERT OR UPDATE OR DELETE ON target FOR EACH ROW EXECUTE FUNCTION pass()");
    }
    if (table.has_policy) {
        statements.emplace_back(
            "ALTER TABLE target ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;\n"
            "CREATE POLICY pass ON target USING (region IS DISTINCT FROM -1)");
    }
    return join(statements, ";\n");
}

std::string register_statements(const Table &table, Random &random) {
    Lines arguments{"'target'"};
    const auto name_columns = [&](const std::string &argument, const Lines &names) {
        if (!names.empty()) {
            arguments.push_back(argument + " => '{" + join(names, ",") + "}'");
        }
    };
    if (!key_is_primary(table) || random.percent(50)) {
        name_columns("key", key_names(table));
    }
    const auto name_those = [&](const std::string &argument, OnChange on_change) {
        name_columns(argument, quoted_names(table, [&](const Column &c) { return c.on_change == on_change; }));
    };
    name_those("overwrite", OnChange::overwrite);
    name_those("overwrite_all", OnChange::overwrite_all);
    name_those("untracked", OnChange::untracked);
    name_columns("regenerate", quoted_names(table, [](const Column &c) { return c.regenerate; }));
    const auto name_column = [&](const std::string &argument, std::optional<std::size_t> column) {
        if (column) {
            arguments.push_back(argument + " => " + pq::literal(table.columns[*column].name));
        }
    };
    name_column("order_column", table.find(Role::order));
    name_column("tiebreak_column", table.find(Role::tiebreak));
    name_column("inferred_column", table.find(Role::inferred));
    name_column("dated_by", table.dated_by);

    std::string session_zone = "UTC";
    if (table.layout) {
        const Lines more = table.layout->register_arguments();
        arguments.append_range(more);
        if (table.layout->period_type != "timestamptz" && random.percent(50)) {
            arguments.push_back("time_zone => " + pq::literal(table.layout->zone.name));
        } else {
            session_zone = table.layout->zone.name;
        }
    } else {
        arguments.emplace_back("history => false");
    }
    return "SET TimeZone = " + pq::literal(session_zone) + ";\nSELECT merge_history.register(" + join(arguments, ", ") +
           ")";
}
