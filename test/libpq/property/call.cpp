#include "call.h"

#include <algorithm>

namespace {

struct SourceColumn {
    std::string name;  // quoted
    std::string type;
    std::string array;  // its values, as the text of a text[]
};

template <typename Cell>
std::string array_of(const Run &run, Cell cell) {
    std::string array = "{";
    for (const SourceRow &row : run.rows) {
        array += array.size() > 1 ? "," : "";
        const pq::Value text = cell(row);
        if (!text) {
            array += "NULL";
            continue;
        }
        array += '"';
        for (const char c : *text) {
            if (c == '"' || c == '\\') {
                array += '\\';
            }
            array += c;
        }
        array += '"';
    }
    return array + "}";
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
            const bool respell = type.respelled != nullptr && random.percent(20);
            return (respell ? type.respelled : type.stored)(row.values[i]);
        };
        columns.push_back({column.quoted(), as_text ? "text" : type.in_source, array_of(run, cell)});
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
        arrays.push_back(array_sql(column.array) + "::text[]");
        names.push_back(column.name);
    }
    return "SELECT " + join(outputs, ", ") + " FROM unnest(" + join(arrays, ", ") + ") AS u (" + join(names, ", ") +
           ")";
}

Lines plain_options(const Run &run) {
    Lines options;
    if (!run.missing.empty()) {
        options.push_back("missing => " + pq::literal(run.missing));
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

    const bool as_text = random.percent(30);
    std::vector<SourceColumn> columns = supplied_columns(table, run, as_text, random);
    if (std::any_of(run.rows.begin(), run.rows.end(), [](const SourceRow &row) { return row.deletes; })) {
        columns.push_back({"op", "text", array_of(run, [&](const SourceRow &row) -> pq::Value {
                               return row.deletes ? "D" : random.pick<pq::Value>({"U", {}});
                           })});
        options.push_back("delete_when => " + pq::literal("op = " + constant_or_parameter("D")));
    }
    if (random.percent(10)) {
        columns.push_back({"unwanted", "integer", array_of(run, [](const SourceRow &) -> pq::Value { return "7"; })});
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
    if (random.percent(60)) {
        source = query_over(columns, parameter);
    } else {
        source = "staging_" + std::to_string(random.next());
        call.set_up = "CREATE " + random.pick<std::string>({"TABLE", "TEMP TABLE", "VIEW"}) + " " + source + " AS " +
                      query_over(columns, pq::literal);
    }
    if (!params.empty()) {
        options.push_back("params => ARRAY[" + join(params, ", ") + "]");
    }
    options.insert(options.begin(), {"'target'", pq::literal(source)});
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
