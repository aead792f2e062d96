#include "columns.h"

#include <span>
#include <vector>

namespace {

constexpr const char *epoch = "timestamptz '2020-01-01'";

// `value` is an expression of the key's number n and the row's revision r.
struct Column {
    std::string name;
    std::string type;
    std::string value;
};

// Every key has a column "id". No key is NULL, which lets the peers join on plain equality.
std::vector<Column> key_columns(Columns columns) {
    switch (columns) {
        case Columns::text_key:
            return {{"id", "text", "'customer-' || lpad(n::text, 12, '0')"}};
        case Columns::uuid_key:
            return {{"id", "uuid", "lpad(to_hex(n * 9999999967), 16, '0') || left(md5(n::text), 16)"}};
        case Columns::composite_key:
            return {{"tenant", "int", "n / 10000"},
                    {"region", "text", "'region-' || n / 1000 % 10"},
                    {"id", "bigint", "n % 1000"}};
        default:
            return {{"id", "bigint", "n"}};
    }
}

std::vector<Column> data_columns(Columns columns) {
    std::vector<Column> data{{"name", "text", "'Customer ' || n"},
                             {"email", "text", "'user' || n || '@example.com'"},
                             {"city", "text", "CASE WHEN (n + r) % 10 <> 0 THEN 'City ' || n % 5000 END"},
                             {"country", "char(2)", "chr(65 + (n % 26)::int) || 'X'"},
                             {"status", "smallint", "n % 7"},
                             {"balance", "numeric(12,2)", "(n * 37 % 1000000 + r) * 0.01"},
                             {"score", "float8", "(n % 1000)::float8 / 8"},
                             {"born", "date", "date '1950-01-01' + (n % 20000)::int"},
                             {"seen_at", "timestamptz", "{{epoch}} + r * interval '1 s'"}};
    if (columns == Columns::hundred) {
        const std::vector<Column> kinds(data);
        for (std::size_t i = data.size(); i < 99; ++i) {
            data.push_back(kinds[i % kinds.size()]);
            data.back().name += "_" + std::to_string(i);
        }
    } else if (columns == Columns::large_values) {
        data.push_back({"document", "jsonb",
                        "(SELECT jsonb_object_agg('field' || i, md5(i::text)) FROM generate_series(1, 60) i) || "
                        "jsonb_build_object('id', n, 'revision', r)"});
        data.push_back(
            {"body", "text", "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 125) i) || n || '.' || r"});
    }
    return data;
}

// `item` is a template of {{name}}, {{type}} and {{value}}.
std::string list(std::span<const Column> columns, const std::string &item) {
    std::string items;
    for (const Column &column : columns) {
        items += items.empty() ? "" : ", ";
        items +=
            render(item, {{"name", column.name}, {"type", column.type}, {"value", column.value}, {"epoch", epoch}});
    }
    return items;
}

}  // namespace

Variables describe(Columns columns) {
    const std::vector<Column> key = key_columns(columns);
    const std::vector<Column> data = data_columns(columns);
    std::vector<Column> all = key;
    all.append_range(data);
    std::vector<Column> tracked = data;
    std::erase_if(tracked, [](const Column &column) { return column.name == "seen_at"; });
    return {{"epoch", epoch},
            {"key", list(key, "{{name}}")},
            {"data", list(data, "{{name}}")},
            {"tracked", list(tracked, "{{name}}")},
            {"previous_tracked", list(tracked, "lag({{name}}) OVER by_time")},
            {"columns", list(all, "{{name}}")},
            {"definitions", list(key, "{{name}} {{type}} NOT NULL") + ", " + list(data, "{{name}} {{type}}")},
            {"text_definitions", list(all, "{{name}} text")},
            {"values", list(all, "({{value}})::{{type}} AS {{name}}")},
            {"casts", list(all, "{{name}}::{{type}}")},
            {"changed_names", list(data, "CASE WHEN s.{{name}} IS DISTINCT FROM t.{{name}} THEN '{{name}}' END")}};
}
