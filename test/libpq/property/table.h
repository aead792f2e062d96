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
        date,       // a `dated_by` column that is not the order column
        inferred,   // 1 in a placeholder, else 0
        surrogate,  // an identity column
        stamp,      // a `regenerate` column whose default is a sequence
        generated,  // twice the region
    };

    enum class OnChange { new_version, overwrite, overwrite_all, untracked };

    std::string name;
    Role role = Role::data;
    const ValueType *type = nullptr;
    Value default_value = null_value;
    bool regenerate = false;
    OnChange on_change = OnChange::new_version;

    [[nodiscard]] bool is_key() const { return role == Role::key || role == Role::second_key; }
    [[nodiscard]] bool is_data() const { return role == Role::region || role == Role::data; }
    [[nodiscard]] bool from_sequence() const { return role == Role::surrogate || role == Role::stamp; }
    [[nodiscard]] bool takes_fresh_values() const { return regenerate || from_sequence(); }
    [[nodiscard]] bool is_tracked() const { return on_change != OnChange::untracked && role != Role::generated; }
    [[nodiscard]] std::string quoted() const { return '"' + name + '"'; }
    [[nodiscard]] std::string sequence() const { return "target_" + name + "_seq"; }
    [[nodiscard]] std::string literal(Value value) const;
};

struct Table {
    // A restated table is a history table with periods, in which only the data decides what is stored.
    enum class Kind { plain, history, restated, event_time };
    enum class Partitioning { none, by_key, by_region, by_flag, by_valid_to };

    std::vector<Column> columns;
    std::optional<Layout> layout;  // empty for a plain table
    Partitioning partitioning = Partitioning::none;
    std::optional<std::size_t> dated_by;
    bool null_keys = false;
    bool excludes_overlaps = false;
    // Both let everything through.
    bool has_trigger = false;
    bool has_policy = false;

    [[nodiscard]] std::optional<std::size_t> find(Column::Role role) const;
    [[nodiscard]] bool any(const std::function<bool(const Column &)> &test) const;
    [[nodiscard]] bool has_tombstones() const { return layout && !layout->tombstone.empty(); }
    [[nodiscard]] bool is_placeholder(const Row &row) const;
    // The moment that a value of a time column stands for.
    [[nodiscard]] Instant time_of(const Row &row, std::size_t column) const;
    // A row of that key, NULL in every other column.
    [[nodiscard]] Row blank_row(Key key) const;
    [[nodiscard]] Value random_value(std::size_t column, Random &random) const;
    // A row of that key with random data; order and tiebreak are left NULL.
    [[nodiscard]] Row random_row(Key key, Random &random) const;
    void compute_generated(Row &row) const;
};

// The table is always called `target`.
Table random_table(Round &round, Table::Kind kind, bool wide_values);
std::string create_statements(const Table &table, Random &random);
std::string register_statements(const Table &table, Random &random);
