#include "call.h"

#include <algorithm>

namespace {

struct SourceColumn {
    std::string name;  // quoted
    std::string type;
    pq::Params cells;
};

const char *const skip_marker = "__unavailable";

template <typename Cell>
pq::Params cells_of(const Run &run, Cell cell) {
    pq::Params cells;
    for (const SourceRow &row : run.rows) {
        cells.push_back(run.is_empty(row) ? std::nullopt : cell(row));
    }
    return cells;
}

// As in an array and in JSON.
std::string double_quoted(const std::string &text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\') {
            quoted += '\\';
        }
        quoted += c;
    }
    return quoted + '"';
}

// The text of a text[].
std::string array_of(const pq::Params &cells) {
    Lines elements;
    for (const pq::Value &cell : cells) {
        elements.push_back(cell ? double_quoted(*cell) : "NULL");
    }
    return "{" + join(elements, ",") + "}";
}

std::string json_value(const SourceColumn &column, const pq::Value &cell, Random &random) {
    if (!cell) {
        return "null";
    }
    const bool is_number = column.type == "integer" && cell->front() != ' ';
    return column.type.starts_with("json") || (is_number && random.percent(70)) ? *cell : double_quoted(*cell);
}

std::string json_of(const std::vector<SourceColumn> &columns, Random &random) {
    Lines objects;
    for (std::size_t row = 0; row < columns.front().cells.size(); ++row) {
        Lines fields;
        for (const SourceColumn &column : columns) {
            if (column.cells[row] != skip_marker) {
                fields.push_back(column.name + ": " + json_value(column, column.cells[row], random));
            }
        }
        objects.push_back("{" + join(fields, ", ") + "}");
    }
    return "[" + join(objects, ", ") + "]";
}

bool skips_values(const Run &run) {
    return std::ranges::any_of(run.rows,
                               [](const SourceRow &row) { return std::ranges::contains(row.values, skipped_value); });
}

std::vector<SourceColumn> supplied_columns(const Table &table, const Run &run, bool as_text, Random &random) {
    std::vector<SourceColumn> columns;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        if (!run.supplied[i]) {
            continue;
        }
        const Column &column = table.columns[i];
        const ValueType &type = *column.type;
        const auto cell = [&](const SourceRow &row) -> pq::Value {
            if (row.deletes && column.is_data() && as_text) {
                return "the data of a delete is never read";
            }
            if (row.values[i] == null_value) {
                return std::nullopt;
            }
            if (row.values[i] == skipped_value) {
                return skip_marker;
            }
            const bool respell = type.respelled != nullptr && random.percent(20);
            return (respell ? type.respelled : type.stored)(row.values[i]);
        };
        columns.push_back({column.quoted(), as_text ? "text" : type.in_source, cells_of(run, cell)});
    }
    return columns;
}

// `array_sql` gives the SQL for a column's array: a constant or a parameter.
template <typename ArraySql>
std::string query_over(const std::vector<SourceColumn> &columns, ArraySql array_sql) {
    Lines outputs;
    Lines arrays;
    Lines names;
    for (const SourceColumn &column : columns) {
        outputs.push_back(column.name + "::" + column.type);
        arrays.push_back(array_sql(array_of(column.cells)) + "::text[]");
        names.push_back(column.name);
    }
    return "SELECT " + join(outputs, ", ") + " FROM unnest(" + join(arrays, ", ") + ") AS u (" + join(names, ", ") +
           ")";
}

Lines plain_options(const Run &run) {
    Lines options;
    const auto word = [&](const std::string &argument, const std::string &value) {
        if (!value.empty()) {
            options.push_back(argument + " => " + pq::literal(value));
        }
    };
    word("missing", run.missing);
    word("keys", run.keys);
    word("absent_columns", run.absent_columns);
    word("snapshot_column", run.archive ? "taken" : "");
    word("skip_value", skips_values(run) && !run.as_json ? skip_marker : "");
    if (run.restate) {
        options.emplace_back("restate => true");
    }
    if (run.effective_until) {
        options.push_back("effective_until => " + timestamptz_sql(*run.effective_until));
    }
    if (run.max_missing) {
        options.push_back("max_missing => " + std::to_string(*run.max_missing));
    }
    if (run.last_duplicate_wins) {
        options.emplace_back("duplicates => 'last'");
    }
    if (run.skip_nulls) {
        options.emplace_back("skip_nulls => true");
    }
    if (run.effective_at) {
        options.push_back("effective_at => " + timestamptz_sql(*run.effective_at));
    }
    if (run.run_id) {
        options.push_back("run_id => " + std::to_string(*run.run_id));
    }
    if (run.dry_run) {
        options.emplace_back("dry_run => true");
    }
    return options;
}

}  // namespace

Call random_call(const Table &table, const Run &run, Random &random) {
    Lines options = plain_options(run);
    Lines params;
    const auto parameter = [&](const std::string &text) {
        params.push_back(pq::literal(text));
        return "$" + std::to_string(params.size());
    };
    const auto constant_or_parameter = [&](const std::string &text) {
        return random.percent(50) ? pq::literal(text) : parameter(text);
    };

    const bool as_text = !run.as_json && (skips_values(run) || random.percent(30));
    std::vector<SourceColumn> columns = supplied_columns(table, run, as_text, random);
    if (run.has_deletes()) {
        // A NULL beside a NULL key alone would make an empty row.
        const pq::Value other = columns.size() > 1 && random.percent(50) ? pq::Value() : "U";
        columns.push_back({R"("op")", "text", cells_of(run, [&](const SourceRow &row) -> pq::Value {
                               return row.deletes ? "D" : other;
                           })});
        options.push_back("delete_when => " + pq::literal("op = " + constant_or_parameter("D")));
    }
    if (run.archive) {
        columns.push_back(
            {R"("taken")", as_text ? "text" : "timestamptz",
             cells_of(run, [](const SourceRow &row) -> pq::Value { return timestamp_text(row.snapshot) + "+00"; })});
    }
    if (random.percent(10)) {
        columns.push_back(
            {R"("unwanted")", "integer", cells_of(run, [](const SourceRow &) -> pq::Value { return "7"; })});
        options.emplace_back("extra_columns => 'ignore'");
    }
    if (random.percent(50)) {
        random.shuffle(columns);
    }
    if (run.scope_region) {
        const std::string region = constant_or_parameter(std::to_string(*run.scope_region));
        options.push_back("scope => " + pq::literal("region = " + region + "::integer"));
    }

    Call call;
    std::string source;
    if (run.as_json) {
        source = "rows => " + pq::literal(json_of(columns, random));
    } else if (random.percent(60)) {
        source = pq::literal(query_over(columns, parameter));
    } else {
        const std::string name = "staging_" + std::to_string(random.next());
        call.set_up = "CREATE " + random.pick<std::string>({"TABLE", "TEMP TABLE", "VIEW"}) + " " + name + " AS " +
                      query_over(columns, pq::literal);
        source = pq::literal(name);
    }
    if (!params.empty()) {
        options.push_back("params => ARRAY[" + join(params, ", ") + "]");
    }
    options.insert(options.begin(), {"'target'", source});
    call.arguments = join(options, ", ");
    return call;
}

std::string insert_statement(const Table &table, const Run &run, Random &random) {
    const std::vector<SourceColumn> columns = supplied_columns(table, run, false, random);
    Lines names;
    for (const SourceColumn &column : columns) {
        names.push_back(column.name);
    }
    return "INSERT INTO target (" + join(names, ", ") + ") " + query_over(columns, pq::literal);
}
