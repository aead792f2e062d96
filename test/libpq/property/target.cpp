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

// Elsewhere a change may also write other versions of its key, or remove one.
bool writes_follow_from_counts(const Table &table) {
    return !table.layout ||
           (!table.layout->event_time && table.layout->range.empty() && !table.has_tombstones() &&
            !table.any([](const Column &column) { return column.on_change == Column::OnChange::overwrite_all; }));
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
        data_columns_.push_back(!column.from_sequence());
    }
    if (round.distributed) {
        play("SET search_path = distributed");
    }
    if (table.excludes_overlaps) {
        play("CREATE EXTENSION btree_gist");
    }
    if (table.layout) {
        session_zone_ = table.layout->zone;
    }
    play("SET merge_history.explain = on; SET DateStyle = ISO; SET lc_monetary = 'C'; SET jit = off");
    // The role is an ordinary one that every cluster has. It cannot log in to a worker.
    if (!round.distributed) {
        play("GRANT ALL ON SCHEMA public TO pg_database_owner; SET ROLE pg_database_owner");
    }
    play(create_statements(table, round.random));
}

void Target::register_table() {
    Lines statements{register_statements(table_, round_.random)};
    if (round_.distributed) {
        statements.emplace_back("SELECT create_distributed_table('target', 'id')");
        round_.random.shuffle(statements);
        // A partitioned table is known to the workers only from a call after it is distributed.
        if (table_.partitioning != Table::Partitioning::none && statements.back().starts_with("SELECT create")) {
            statements.push_back(statements.front());
        }
    }
    for (const std::string &statement : statements) {
        play(statement);
    }
}

void Target::apply_settings(const Method &method) {
    session_zone_ = random_zone(round_.random);
    std::string settings = "SET merge_history.find_rows = " + method.find_rows +
                           "; SET merge_history.direct_writes = " + (method.direct_writes ? "on" : "off") +
                           "; SET maintenance_work_mem = " + (method.little_memory ? "'1MB'" : "'64MB'") +
                           "; SET TimeZone = " + pq::literal(session_zone_.name);
    for (const std::string obstacle : {"parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"}) {
        settings += "; SET " + obstacle + (method.parallel ? " = 0" : " = DEFAULT");
    }
    // The least is 64 kB from PostgreSQL 17 on.
    if (method.little_memory && round_.random.percent(50)) {
        settings += "; SELECT set_config(name, min_val, false) FROM pg_settings WHERE name = 'maintenance_work_mem'";
    }
    play(settings);
}

// A time that the session and the table put on different dates is refused, until they agree.
void Target::settle_the_day(Instant at, const std::string &refused_statement) {
    if (!table_.layout || !table_.layout->is_another_day(at, session_zone_)) {
        return;
    }
    if (!refused_statement.empty()) {
        expect_equal(sqlstate_of([&] { play(refused_statement); }), "22023", "the error of another day's midnight");
    }
    use_table_zone();
}

void Target::use_table_zone() {
    session_zone_ = table_.layout->zone;
    play("SET TimeZone = " + pq::literal(session_zone_.name));
}

void Target::disturb() {
    play(round_.random.pick<std::string>({"ANALYZE target", "VACUUM target", "VACUUM FULL target",
                                          "UPDATE target SET region = region WHERE region <> 1"}));
}

void Target::expect_sound() {
    if (table_.layout) {
        expect_sound_history(connection_, "target");
    }
    if (!round_.distributed) {
        pq::Connection superuser = round_.database.connect();
        expect_sound_storage(superuser);
    }
}

// Leaves the transaction open, unless the run is refused. `query_over` selects from a call of `merge`.
std::optional<pq::Result> Target::start_run(const Run &run, const Method &method, const std::set<std::string> &refusals,
                                            const std::function<std::string(const std::string &)> &query_over) {
    const Call call = random_call(table_, run, round_.random);
    const std::string statement = method.through_merge ? query_over("merge(" + call.arguments + ")")
                                                       : "CALL merge_history.load(" + call.arguments + ")";
    if (!call.set_up.empty()) {
        play(call.set_up);
    }
    apply_settings(method);
    for (const Run &snapshot : run.snapshots()) {
        for (const auto &at : {snapshot.effective_at, snapshot.effective_until}) {
            if (at && at != forever) {
                settle_the_day(*at, at == run.effective_at && refusals.empty() ? statement : "");
            }
        }
    }
    if (!refusals.empty()) {
        const std::string sqlstate = sqlstate_of([&] { play(statement); });
        expect(refusals.contains(sqlstate),
               "the run's error: got " + sqlstate + ", wanted " + join({refusals.begin(), refusals.end()}, " or "));
        return std::nullopt;
    }
    connection_.take_notices();
    play("BEGIN");
    pq::Result result = play(statement);
    explanation_ = connection_.take_notices();
    expect(!explanation_.contains("WARNING"), explanation_);
    if (run.dry_run) {
        expect_only_changes_written({});
    }
    return result;
}

std::optional<Instant> Target::run(const Run &run, const Method &method, Outcome &expected) {
    const Visible visible = visible_in(run);
    const std::vector<long long> positions = sequence_positions();
    const auto result = start_run(run, method, expected.refusals,
                                  [&](const std::string &call) { return changes_query(call, visible); });
    if (!result) {
        return std::nullopt;
    }
    if (run.dry_run) {
        expect(sequence_positions() == positions, "a dry run advanced a sequence");
    } else {
        learn_fresh_values(positions, expected);
        if (writes_follow_from_counts(table_)) {
            expect_only_changes_written(expected);
        }
    }
    play("COMMIT");

    if (method.through_merge) {
        Lines wanted;
        for (const Change &change : expected.changes) {
            wanted.push_back(show(expected.run_id, change, visible));
        }
        expect_same_lines(lines_of(*result), wanted, "the rows of merge");
    } else {
        expect_summary(result->text(0, 0), expected);
    }
    return run.dry_run ? std::nullopt : std::optional(expect_logged(run, expected));
}

bool Target::run_snapshots(const Run &run, const Method &method, const std::vector<Outcome> &expected) {
    const auto result = start_run(run, method, expected.back().refusals, [&](const std::string &call) {
        return "SELECT run_id, action, " + key_list("key") + " FROM merge_history." + call;
    });
    if (!result) {
        return false;
    }
    play("COMMIT");

    Outcome total;
    Lines wanted;
    const std::vector<Run> snapshots = run.snapshots();
    for (std::size_t i = 0; i < expected.size(); ++i) {
        total.run_id = expected[i].run_id;
        total.unchanged += expected[i].unchanged;
        total.stale += expected[i].stale;
        for (const Change &change : expected[i].changes) {
            total.changes.push_back(change);
            wanted.push_back(join({std::to_string(total.run_id), change.action, key_text(change.key)}, "|"));
        }
        if (!run.dry_run) {
            expect_logged(snapshots[i], expected[i]);
        }
    }
    if (method.through_merge) {
        expect_same_lines(lines_of(*result), wanted, "the rows of merge");
    } else {
        expect_summary(result->text(0, 0), total);
    }
    return !run.dry_run;
}

void Target::expect_summary(const std::string &summary, const Outcome &expected) {
    const pq::Result counts = connection_.exec(
        "SELECT " + count_names() + " FROM jsonb_populate_record(NULL::merge_history.runs, $1::jsonb)", {summary});
    expect_equal(lines_of(counts).at(0), counts_line(expected), count_names());
}

// A dry run evaluates no defaults.
Target::Visible Target::visible_in(const Run &run) const {
    Visible visible{all_columns_, all_columns_, all_columns_};
    for (std::size_t i = 0; run.dry_run && i < all_columns_.size(); ++i) {
        visible.new_row[i] = run.supplied[i] && table_.columns[i].default_value == null_value;
        visible.changed[i] = table_.columns[i].default_value == null_value;
    }
    return visible;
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
    positions.reserve(table_.columns.size());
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
            std::optional<Row> &row = change.new_row ? change.new_row : change.tombstone;
            if (row && (*row)[i] == fresh_value) {
                const std::string key = key_text(change.key);
                expect(by_key.contains(key), "no fresh " + column.name + " for the key " + key);
                (*row)[i] = by_key[key];
                expect(used.insert(by_key[key]).second, "two rows share a " + column.name);
            }
        }
        expect_equal(positions[i] - positions_before[i], static_cast<long long>(used.size()),
                     "values drawn for " + column.name);
    }
}

void Target::expect_only_changes_written(const Outcome &expected) {
    // The shards have transaction ids of their own.
    if (round_.distributed) {
        return;
    }
    const int written = expected.count("inserted") + expected.count("overwritten") + expected.count("expired") +
                        expected.count("updated") * (table_.layout ? 2 : 1);
    expect_equal(connection_.number("SELECT count(*) FROM target"
                                    " WHERE pg_current_xact_id()::xid IN (xmin, xmax)"),
                 written, "rows written or locked");
}

Instant Target::expect_logged(const Run &run, const Outcome &expected) {
    const std::string entry =
        " FROM merge_history.runs WHERE target = 'target'::regclass AND run_id = " + std::to_string(expected.run_id);
    expect_same_lines(lines_of(connection_.exec("SELECT " + count_names() + entry)), {counts_line(expected)},
                      "the log's " + count_names());
    const Instant at = connection_.number("SELECT " + microseconds_sql("effective_at") + entry);
    expect_equal(at, run.effective_at.value_or(at), "the log's effective_at");
    return at;
}

std::string Target::key_json(Key key) const {
    const Row row = table_.blank_row(key);
    Lines members;
    for (std::size_t i = 0; i < row.size(); ++i) {
        const Column &column = table_.columns[i];
        if (column.is_key()) {
            members.push_back(pq::literal(column.name) + ", " + column.literal(row[i]) + "::" + column.type->declared);
        }
    }
    return "jsonb_build_object(" + join(members, ", ") + ")";
}

std::string Target::key_list(const std::string &json) const { return select_list(table_, key_columns_, json); }

std::string Target::key_text(Key key) const { return show_row(table_, key_columns_, table_.blank_row(key)); }

std::string Target::data_list() const { return select_list(table_, data_columns_); }

std::string Target::data_text(const Row &row) const { return show_row(table_, data_columns_, row); }

long long Target::erase(Key key) {
    return play("SELECT merge_history.erase('target', " + key_json(key) + ")").number(0, 0);
}

long long Target::prune(Instant before) {
    return play("SELECT merge_history.prune('target', " + timestamptz_sql(before) + ")").number(0, 0);
}

void Target::expect_versions(const std::vector<StoredVersion> &versions, const std::string &from) {
    const std::optional<Layout> &layout = table_.layout;
    Lines wanted;
    for (const auto &[row, lifetime] : versions) {
        wanted.push_back(show_row(table_, all_columns_, row) + (layout ? "|" + join(layout->show(lifetime), "|") : ""));
    }
    const std::string query = "SELECT " + select_list(table_, all_columns_) +
                              (layout ? ", " + join(layout->select_list(), ", ") : "") + " FROM " + from;
    expect_same_lines(lines_of(connection_.exec(query)), wanted, query);
}

void Target::expect_known_at_run(long long run_id, const std::vector<StoredVersion> &versions, Key key) {
    const std::string call = "merge_history.known_at_run(NULL::target, " + std::to_string(run_id);
    expect_versions(versions, call + ")");
    std::vector<StoredVersion> of_key = versions;
    std::erase_if(of_key, [&](const StoredVersion &version) {
        return show_row(table_, key_columns_, version.row) != key_text(key);
    });
    expect_versions(of_key, call + ", " + key_json(key) + ")");
}

void Target::expect_rows_at(Instant at, const std::vector<Row> &rows) {
    const std::string condition = "merge_history.as_of(t, " + timestamptz_sql(at) + ")";
    settle_the_day(at, "SELECT FROM target t WHERE " + condition);
    expect_rows_where(condition, rows);
}

void Target::expect_rows_where(const std::string &condition, const std::vector<Row> &rows) {
    expect_rows_where(condition, rows, all_columns_);
}

void Target::expect_rows_where(const std::string &condition, const std::vector<Row> &rows, const ColumnSet &compared) {
    Lines wanted;
    for (const Row &row : rows) {
        wanted.push_back(show_row(table_, compared, row));
    }
    expect_same_lines(lines_of(play("SELECT " + select_list(table_, compared) + " FROM target t WHERE " + condition)),
                      wanted, "the rows where " + condition);
}

void Target::expect_changes(const std::string &call, const std::vector<std::pair<long long, Change>> &by_run_id) {
    const auto lasts = [&](const Column &column) { return column.on_change == Column::OnChange::new_version; };
    ColumnSet lasting;
    ColumnSet attributable;
    const Column &region = table_.columns[*table_.find(Column::Role::region)];
    for (const Column &column : table_.columns) {
        lasting.push_back(lasts(column.role == Column::Role::generated ? region : column));
        // Nothing stored tells whether a `regenerate` column's value came from the source.
        attributable.push_back(lasts(column) && !(column.regenerate && column.is_data()));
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
