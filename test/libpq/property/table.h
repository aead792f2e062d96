// A random target table: its columns, its settings and the statements that make it.
#pragma once

#include "layout.h"
#include "value_types.h"

using Key = int;                 // stands for the values of all key columns
using Row = std::vector<Value>;  // by column position

struct Column {
    enum class Role {
        key,
        second_key,
        region,  // the integer that scopes and partitions use
        data,
        order,
        tiebreak,
        surrogate,  // an identity column
        stamp,      // a `regenerate` column whose default is a sequence
        generated,  // twice the region
    };

    std::string name;
    Role role = Role::data;
    const ValueType *type = nullptr;
    Value default_value = null_value;
    bool overwrite = false;
    bool regenerate = false;

    [[nodiscard]] bool is_key() const { return role == Role::key || role == Role::second_key; }
    [[nodiscard]] bool is_data() const { return role == Role::region || role == Role::data; }
    [[nodiscard]] bool from_sequence() const { return role == Role::surrogate || role == Role::stamp; }
    [[nodiscard]] std::string quoted() const { return '"' + name + '"'; }
    [[nodiscard]] std::string sequence() const { return "target_" + name + "_seq"; }
    [[nodiscard]] std::string literal(Value value) const;
};

struct Table {
    enum class Kind { plain, history, event_time };
    enum class Partitioning { none, by_key, by_region, by_flag, by_valid_to };

    std::vector<Column> columns;
    std::optional<Layout> layout;  // empty for a plain table
    Partitioning partitioning = Partitioning::none;
    bool null_keys = false;
    // Both let everything through.
    bool has_trigger = false;
    bool has_policy = false;

    [[nodiscard]] std::optional<std::size_t> find(Column::Role role) const;
    // A row of that key, NULL in every other column.
    [[nodiscard]] Row blank_row(Key key) const;
    [[nodiscard]] Value random_value(std::size_t column, Random &random) const;
    // A row of that key with random data; order and tiebreak are left NULL.
    [[nodiscard]] Row random_row(Key key, Random &random) const;
    void compute_generated(Row &row) const;
};

// The table is always called `target`.
Table random_table(Random &random, Table::Kind kind, bool wide_values);
std::string create_statements(const Table &table, Random &random);
std::string register_statements(const Table &table, Random &random);
