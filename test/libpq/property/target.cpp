#include "target.h"

#include "call.h"

namespace {

const Lines &actions() {
    static const Lines names{"inserted", "updated", "overwritten", "expired", "deleted"};
    return names;
}

std::string counts_line(const Outcome &outcome) {
    Lines counts{std::to_string(outcome.run_id)};
    for (const std::string &action : actions()) {
        counts.push_back(std::to_string(outcome.count(action)));
    }
    counts.push_back(std::to_string(outcome.unchanged));
    counts.push_back(std::to_string(outcome.stale));
    return join(counts, "|");
}

std::string count_names() { return "run_id, " + join(actions(), ", ") + ", unchanged, stale"; }

// The chosen columns as a select list: those of the table, or the members of a jsonb object.
std::string select_list(const Table &table, const ColumnSet &chosen, const std::string &json = "") {
    Lines list;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        const Column &column = table.columns[i];
        if (chosen[i]) {
            list.push_back((json.empty() ? column.quoted() : "(" + json + " ->> " + pq::literal(column.name) + ")") +
                           column.type->cast);
        }
    }
    return join(list, ", ");
}

// What select_list() gives for the row.
std::string show_row(const Table &table, const ColumnSet &chosen, const std::optional<Row> &row) {
    std::string shown;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        if (chosen[i]) {
            const Value value = row ? (*row)[i] : null_value;
            shown += value == null_value ? "NULL" : table.columns[i].type->stored(value);
            shown += '|';
        }
    }
    shown.pop_back();
    return shown;
}

Lines names_of(const Table &table, const ColumnSet &chosen) {
    Lines names;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        if (chosen[i]) {
            names.push_back(table.columns[i].name);
        }
    }
    return names;
}

std::string names_array(const Table &table, const ColumnSet &chosen) {
    return "'{" + join(names_of(table, chosen), ",") + "}'::text[]";
}

}  // namespace

Method random_method(Random &random) {
    return {random.percent(50), random.pick<std::string>({"auto", "scan", "scan", "lookup", "lookup"}),
            random.percent(60), random.percent(20), random.percent(8)};
}

Target::Target(Round &round, const Table &table)
    : round_(round), table_(table), connection_(round.database.connect()), all_columns_(table.columns.size(), true) {
    for (const Column &column : table.columns) {
        key_columns_.push_back(column.is_key());
    }
    // The role is an ordinary one that every cluster has.
    play(
        "SET merge_history.explain = on; SET DateStyle = ISO; SET lc_monetary = 'C'; SET jit = off;\n"
        "GRANT ALL ON SCHEMA public TO pg_database_owner; SET ROLE pg_database_owner");
    play(create_statements(table, round.random));
}

void Target::apply_settings(const Method &method) {
    std::string settings = "SET merge_history.find_rows = " + method.find_rows +
                           "; SET merge_history.direct_writes = " + (method.direct_writes ? "on" : "off") +
                           "; SET maintenance_work_mem = " + (method.little_memory ? "'1MB'" : "'64MB'") +
                           "; SET TimeZone = " + pq::literal(random_zone(round_.random).name);
    for (const std::string obstacle : {"parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"}) {
        settings += "; SET " + obstacle + (method.parallel ? " = 0" : " = DEFAULT");
    }
    // The least is 64 kB from PostgreSQL 17 on.
    if (method.little_memory && round_.random.percent(50)) {
        settings += "; SELECT set_config(name, min_val, false) FROM pg_settings WHERE name = 'maintenance_work_mem'";
    }
    play(settings);
}

void Target::disturb() {
    play(round_.random.pick<std::string>({"ANALYZE target", "VACUUM target", "VACUUM FULL target",
                                          "UPDATE target SET region = region WHERE region <> 1"}));
}

void Target::expect_sound() {
    if (table_.layout) {
        expect_sound_history(connection_, "target");
    }
    pq::Connection superuser = round_.database.connect();
    expect_sound_storage(superuser);
}

std::optional<Instant> Target::run(const Run &run, const Method &method, Outcome &expected) {
    const Call call = random_call(table_, run, round_.random);
    const Visible visible = visible_in(run);
    const std::string statement = method.through_merge ? changes_query("merge(" + call.arguments + ")", visible)
                                                       : "CALL merge_history.load(" + call.arguments + ")";
    if (!call.set_up.empty()) {
        play(call.set_up);
    }
    apply_settings(method);
    if (!expected.refusals.empty()) {
        const std::string sqlstate = sqlstate_of([&] { play(statement); });
        const Lines wanted(expected.refusals.begin(), expected.refusals.end());
        expect(expected.refusals.contains(sqlstate),
               "the run's error: got " + sqlstate + ", wanted " + join(wanted, " or "));
        return std::nullopt;
    }

    const std::vector<long long> positions = sequence_positions();
    connection_.take_notices();
    play("BEGIN");
    const pq::Result result = play(statement);
    explanation_ = connection_.take_notices();
    expect(!contains(explanation_, "WARNING"), explanation_);
    if (run.dry_run) {
        expect(sequence_positions() == positions, "a dry run advanced a sequence");
        expect_only_changes_written({});
    } else {
        learn_fresh_values(positions, expected);
        // An event may also move the end of a neighbouring version.
        if (!table_.layout || !table_.layout->event_time) {
            expect_only_changes_written(expected);
        }
    }
    play("COMMIT");

    if (method.through_merge) {
        Lines wanted;
        for (const Change &change : expected.changes) {
            wanted.push_back(show(expected.run_id, change, visible));
        }
        expect_same_lines(lines_of(result), wanted, "the rows of merge");
    } else {
        const pq::Result counts = connection_.exec(
            "SELECT " + count_names() + " FROM jsonb_populate_record(NULL::merge_history.runs, $1::jsonb)",
            {result.text(0, 0)});
        expect_equal(lines_of(counts).at(0), counts_line(expected), count_names());
    }
    return run.dry_run ? std::nullopt : std::optional(expect_logged(run, expected));
}

// A dry run evaluates no defaults.
Target::Visible Target::visible_in(const Run &run) const {
    return {all_columns_, run.dry_run ? run.supplied : all_columns_, all_columns_};
}

std::string Target::changes_query(const std::string &call, const Visible &visible) const {
    const auto object = [&](const std::string &json, const ColumnSet &members, const ColumnSet &compared) {
        const std::string names = names_array(table_, members);
        return json + " ?& " + names + " AND " + json + " - " + names + " = '{}', " +
               select_list(table_, compared, json);
    };
    std::string changed = "changed";
    for (std::size_t i = 0; i < visible.changed.size(); ++i) {
        if (!visible.changed[i]) {
            changed.insert(0, "array_remove(");
            changed += ", " + pq::literal(table_.columns[i].name) + ")";
        }
    }
    return "SELECT run_id, action, array_to_string(" + changed + ", ','), " +
           object("key", key_columns_, key_columns_) + ", " + object("old_row", all_columns_, visible.old_row) + ", " +
           object("new_row", all_columns_, visible.new_row) + " FROM merge_history." + call;
}

std::string Target::show(long long run_id, const Change &change, const Visible &visible) const {
    std::string changed = "NULL";
    if (change.changed) {
        ColumnSet shown = *change.changed;
        for (std::size_t i = 0; i < shown.size(); ++i) {
            shown[i] = shown[i] && visible.changed[i];
        }
        changed = join(names_of(table_, shown), ",");
    }
    const auto object = [&](const std::optional<Row> &row, const ColumnSet &compared) {
        return (row ? "t|" : "NULL|") + show_row(table_, compared, row);
    };
    return join({std::to_string(run_id), change.action, changed, object(table_.blank_row(change.key), key_columns_),
                 object(change.old_row, visible.old_row), object(change.new_row, visible.new_row)},
                "|");
}

std::vector<long long> Target::sequence_positions() {
    std::vector<long long> positions;
    for (const Column &column : table_.columns) {
        positions.push_back(column.from_sequence() ? connection_.number("SELECT last_value - (NOT is_called)::int "
                                                                        "FROM " +
                                                                        column.sequence())
                                                   : 0);
    }
    return positions;
}

// Which row gets which value is the engine's choice; that none is burnt or shared is not.
void Target::learn_fresh_values(const std::vector<long long> &positions_before, Outcome &expected) {
    const std::vector<long long> positions = sequence_positions();
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
        const Column &column = table_.columns[i];
        if (!column.from_sequence()) {
            continue;
        }
        std::map<std::string, Value> by_key;
        std::set<Value> used;
        for (const std::string &line : lines_of(connection_.exec("SELECT " + select_list(table_, key_columns_) + ", " +
                                                                 column.name + " FROM target WHERE " + column.name +
                                                                 " > " + std::to_string(positions_before[i])))) {
            const std::size_t last_bar = line.rfind('|');
            by_key[line.substr(0, last_bar)] = std::stoi(line.substr(last_bar + 1));
        }
        for (Change &change : expected.changes) {
            if (change.new_row && (*change.new_row)[i] == fresh_value) {
                const std::string key = show_row(table_, key_columns_, change.new_row);
                expect(by_key.contains(key), "no fresh " + column.name + " for the key " + key);
                (*change.new_row)[i] = by_key[key];
                expect(used.insert(by_key[key]).second, "two rows share a " + column.name);
            }
        }
        expect_equal(positions[i] - positions_before[i], static_cast<long long>(used.size()),
                     "values drawn for " + column.name);
    }
}

void Target::expect_only_changes_written(const Outcome &expected) {
    const int written = expected.count("inserted") + expected.count("overwritten") + expected.count("expired") +
                        expected.count("updated") * (table_.layout ? 2 : 1);
    expect_equal(connection_.number("SELECT count(*) FROM target"
                                    " WHERE pg_current_xact_id()::xid IN (xmin, xmax)"),
                 written, "rows written or locked");
}

Instant Target::expect_logged(const Run &run, const Outcome &expected) {
    const std::string last_run =
        " FROM merge_history.runs WHERE target = 'target'::regclass ORDER BY run_id DESC LIMIT 1";
    expect_same_lines(lines_of(connection_.exec("SELECT " + count_names() + last_run)), {counts_line(expected)},
                      "the log's " + count_names());
    const Instant at = connection_.number("SELECT " + microseconds_sql("effective_at") + last_run);
    expect_equal(at, run.effective_at.value_or(at), "the log's effective_at");
    return at;
}

long long Target::erase(Key key) {
    const Row row = table_.blank_row(key);
    Lines members;
    for (std::size_t i = 0; i < row.size(); ++i) {
        const Column &column = table_.columns[i];
        if (column.is_key()) {
            members.push_back(pq::literal(column.name) + ", " + column.literal(row[i]) + "::" + column.type->declared);
        }
    }
    return play("SELECT merge_history.erase('target', jsonb_build_object(" + join(members, ", ") + "))").number(0, 0);
}

long long Target::prune(Instant before) {
    return play("SELECT merge_history.prune('target', " + timestamptz_sql(before) + ")").number(0, 0);
}

void Target::expect_versions(const std::vector<StoredVersion> &versions) {
    const std::optional<Layout> &layout = table_.layout;
    Lines wanted;
    for (const auto &[row, lifetime] : versions) {
        wanted.push_back(show_row(table_, all_columns_, row) + (layout ? "|" + join(layout->show(lifetime), "|") : ""));
    }
    const std::string query = "SELECT " + select_list(table_, all_columns_) +
                              (layout ? ", " + join(layout->select_list(), ", ") : "") + " FROM target";
    expect_same_lines(lines_of(connection_.exec(query)), wanted, query);
}

void Target::expect_rows_where(const std::string &condition, const std::vector<Row> &rows) {
    Lines wanted;
    for (const Row &row : rows) {
        wanted.push_back(show_row(table_, all_columns_, row));
    }
    expect_same_lines(
        lines_of(play("SELECT " + select_list(table_, all_columns_) + " FROM target t WHERE " + condition)), wanted,
        "the rows where " + condition);
}

void Target::expect_changes(const std::string &call, const std::vector<std::pair<long long, Change>> &by_run_id) {
    ColumnSet lasting;
    const auto region = table_.find(Column::Role::region);
    for (const Column &column : table_.columns) {
        const bool generated = column.role == Column::Role::generated;
        lasting.push_back(!(generated ? table_.columns[*region] : column).overwrite);
    }
    // Nothing stored tells whether a `regenerate` column's value came from the source.
    ColumnSet attributable = lasting;
    for (std::size_t i = 0; i < attributable.size(); ++i) {
        const Column &column = table_.columns[i];
        attributable[i] = !column.overwrite && !(column.regenerate && column.is_data());
    }
    const Visible visible{lasting, lasting, attributable};
    Lines wanted;
    for (const auto &[run_id, change] : by_run_id) {
        if (change.action != "overwritten") {
            wanted.push_back(show(run_id, change, visible));
        }
    }
    expect_same_lines(lines_of(play(changes_query(call, visible))), wanted, "the rows of " + call);
}
