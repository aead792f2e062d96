#include "calls.h"

#include <algorithm>

namespace {

using std::to_string;

// Far enough apart for a late run to fit between two steps.
constexpr int days_per_step = 10;

std::string day(int number) { return "timestamptz '2020-01-01 00:00+00' + interval '" + to_string(number) + " days'"; }

class Calls {
public:
    Calls(Random &random, const RandomTable &table, int rows) : random_(random), table_(table), rows_(rows) {}

    [[nodiscard]] const std::vector<Step> &steps() const { return steps_; }

    // The first run inserts exactly as many rows as were asked for.
    void first_run() { add(make_source(rows_, 0), "source => 'source'" + at_this_step()); }

    void run() {
        std::string arguments = at_this_step();
        Source source = make_source(random_.pick<int>({rows_, rows_, 2 * rows_, rows_ / 20 + 1}), 30);
        arguments += missing_rows();
        if (random_.percent(25)) {
            source.list += ", id % 7 = step AS gone";
            arguments += ", delete_when => 'gone'";
        }
        if (table_.kind != Kind::events && random_.percent(20)) {
            source.copies = 2;
            arguments += ", duplicates => 'last'";
        }
        if (table_.kind != Kind::events && !source.has_bad_values && random_.percent(15)) {
            arguments += ", skip_nulls => true";
        }
        if (random_.percent(10)) {
            arguments += ", dry_run => true";
        }
        add(source, random_.pick<std::string>({"source => 'source'", "source => 'SELECT * FROM source WHERE id > 0'"}) +
                        arguments);
    }

    void json_batch() {
        const Source source = make_source(random_.pick<int>({rows_, rows_ / 20 + 1}), 20);
        const std::string object =
            random_.pick<std::string>({"to_jsonb(s)", "to_jsonb(s) - CASE id % 2 WHEN 0 THEN 'c1' ELSE '' END"});
        add(source, "rows => batch()" + at_this_step());
        // CALL takes no subquery.
        steps_.back().prepare += "; CREATE OR REPLACE FUNCTION batch() RETURNS jsonb LANGUAGE sql AS " +
                                 pq::literal("SELECT jsonb_agg(" + object + " ORDER BY id) FROM source s");
    }

    // Three snapshots, a day apart.
    void archive(int first_day, int chance_of_bad_values, const std::string &arguments) {
        Source source = make_source(rows_ / 2 + 1, chance_of_bad_values);
        source.copies = 3;
        source.list += ", " + day(first_day) + " + copy * interval '1 day' AS taken";
        source.condition = "(id + copy) % 11 <> 0";
        add(source, "source => 'source', snapshot_column => 'taken', max_missing => 1" + arguments);
    }

    void restate() {
        const int from = random_.below(step() - 1) * days_per_step + 4;
        const std::string until = random_.pick<std::string>({day(from + 1), day(from + 15), "'infinity'"});
        add(make_source(random_.pick<int>({rows_, rows_ / 20 + 1}), 20),
            "source => 'source', restate => true, effective_at => " + day(from) + ", effective_until => " + until +
                missing_rows());
    }

    void partial_rows() {
        Source source = make_source(rows_, 0);
        source.list = replace_all(source.list, " v AS c1", " CASE WHEN (id + step) % 3 > 0 THEN v END AS c1");
        const std::string keys =
            table_.kind == Kind::events ? "all" : random_.pick<std::string>({"all", "new", "known"});
        add(source, "source => 'source', skip_nulls => true, keys => '" + keys + "'" + at_this_step() + missing_rows());
    }

    // Its columns have the target's types.
    void make_lasting_source() {
        Lines names{"id"};
        for (const SourceColumn &column : table_.columns) {
            names.push_back(column.name);
        }
        command("CREATE TABLE source WITH (fillfactor = 30) AS SELECT " + join(names, ", ") +
                (table_.ordered ? ", at" : "") + " FROM t WITH NO DATA; " + fill_source(1, rows_));
    }

    void edit_in_place() {
        const std::string some = " WHERE id % 61 = " + to_string(random_.below(4));
        const std::string update = "UPDATE source SET c1 = c1 + 1";
        const int next_id = rows_ + step() * 10;
        command(random_.pick<std::string>(
            {update + some, update + (table_.ordered ? ", at = at + interval '1 day'" : "") + some,
             "DELETE FROM source" + some, fill_source(next_id, next_id + 9), "UPDATE t SET c1 = c1 + 1" + some,
             "DELETE FROM t" + some, "BEGIN; " + update + some + "; ROLLBACK", "VACUUM FREEZE source",
             "VACUUM FULL source", "VACUUM FREEZE t", "VACUUM FULL t", "UPDATE source SET c1 = c1",
             "CREATE TEMP TABLE kept ON COMMIT DROP AS TABLE source; TRUNCATE source; INSERT INTO source TABLE kept; " +
                 update + some,
             "ALTER TABLE source ALTER c1 TYPE int USING c1 + (id % 61 = 5)::int",
             "BEGIN; SAVEPOINT inner_one; " + update + some + "; RELEASE inner_one; COMMIT"}));
    }

    // The source must stay as it is, so nothing is prepared.
    void run_from_lasting_source(const std::string &arguments) {
        command("SELECT * FROM merge_history.merge('t', 'source'" + at_this_step() + arguments + ")");
    }

    void read_the_past() {
        command(
            "SELECT run_id::text, k::text FROM (SELECT run_id FROM merge_history.runs WHERE NOT undone"
            " ORDER BY 1 DESC LIMIT 1 OFFSET 1) r, LATERAL (SELECT k FROM"
            " merge_history.known_at_run(NULL::t, r.run_id) k) known UNION ALL SELECT action, c::text FROM"
            " merge_history.changes_between('t', " +
            day(5) + ", " + day(150) + ") c");
    }

    void repair() {
        const std::string call = random_.pick<std::string>(
            {"erase('t', '{\"id\": 1}')", "prune('t', " + day(step() * days_per_step / 2) + ")"});
        command("SELECT merge_history." + call);
    }

    void undo() {
        command(
            "SELECT merge_history.undo('t', max(run_id), keep_overwritten => true)"
            " FROM merge_history.runs WHERE NOT undone");
    }

private:
    struct Source {
        int rows;
        std::string list;
        bool has_bad_values = false;
        int copies = 1;  // of each key; `copy` counts them from 0
        std::string condition = "true";
    };

    [[nodiscard]] int step() const { return static_cast<int>(steps_.size()); }

    [[nodiscard]] std::string at_this_step() const {
        return table_.kind != Kind::events ? ", effective_at => " + day(step() * days_per_step) : "";
    }

    void command(const std::string &sql) { steps_.push_back({"", sql, false}); }

    std::string fill_source(int first_id, int last_id) {
        return "INSERT INTO source SELECT p.* FROM (SELECT " + make_source(0, 0).list + " FROM generate_series(" +
               to_string(first_id) + ", " + to_string(last_id) +
               ") id, (SELECT 0 AS v, 0 AS step, 0 AS copy) s) r, jsonb_populate_record(NULL::source, to_jsonb(r)) p";
    }

    std::string missing_rows() {
        if (table_.kind == Kind::events) {
            return "";
        }
        if (random_.percent(40)) {
            return ", missing => 'keep'";
        }
        return std::string(", max_missing => 1, missing => ") + (table_.kind == Kind::plain ? "'delete'" : "'expire'") +
               (random_.percent(25) ? ", scope => 'id % 3 = 0'" : "");
    }

    // At most one column has bad values: of two errors, either may rightly come first.
    Source make_source(int rows, int chance_of_bad_values) {
        Source source{rows, "id"};
        const bool spoil = random_.percent(chance_of_bad_values);
        std::vector<SourceColumn> columns = table_.columns;
        random_.shuffle(columns);
        for (const SourceColumn &column : columns) {
            std::string value = column.value;
            if (spoil && !source.has_bad_values && !column.bad_value.empty()) {
                source.has_bad_values = true;
                value = "CASE WHEN place - " + to_string(random_.below(std::max(rows - 1, 1))) + " IN (1, 2) THEN " +
                        column.bad_value + " ELSE " + column.value + " END";
            }
            source.list += ", " + value + " AS " + column.name;
        }
        if (table_.ordered) {
            // Some rows come late, but no two of a key share a time.
            source.list +=
                ", " + day(0) + " + (step * 2 + copy - (id + step) % 3 * 100 + 200) * interval '1 day' AS at";
        }
        return source;
    }

    void add(const Source &source, const std::string &arguments) {
        const std::string number = to_string(step());
        const int first_id = step() == 0 ? 0 : random_.pick<int>({0, 0, rows_ / 10, rows_});
        const int percent_changed = random_.pick<int>({0, 2, 50, 100, 100});
        const std::string order = random_.pick<std::string>({"id", "hashint4(id)"});
        const std::string prepare =
            "DROP TABLE IF EXISTS source; CREATE TABLE source AS SELECT " + source.list + " FROM (SELECT *, place + " +
            to_string(first_id) + " AS id, copy + CASE WHEN abs(hashint4(place + step) % 100) < " +
            to_string(percent_changed) + " THEN step ELSE 0 END AS v FROM generate_series(1, " +
            to_string(source.rows) + ") place, generate_series(0, " + to_string(source.copies - 1) +
            ") copy, (SELECT " + number + " AS step) s) r WHERE " + source.condition + " ORDER BY copy, " + order +
            "; ANALYZE source";
        const auto call = random_.pick<std::string>({"CALL merge_history.load", "SELECT * FROM merge_history.merge"});
        steps_.push_back({prepare, call + "('t', " + arguments + ")", source.has_bad_values});
    }

    Random &random_;
    const RandomTable &table_;
    int rows_;
    std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> everyday_steps(Random &random, const RandomTable &table, int rows) {
    Calls calls(random, table, rows);
    calls.first_run();
    for (int left = 3; left > 0; --left) {
        calls.run();
    }
    if (table.kind == Kind::history && random.percent(50)) {
        calls.undo();
    }
    if (table.kind != Kind::plain) {
        calls.repair();
    }
    return calls.steps();
}

std::vector<Step> special_steps(Random &random, const RandomTable &table, int rows) {
    Calls calls(random, table, rows);
    calls.first_run();
    if (table.kind == Kind::history && random.percent(25)) {
        // A late archive holds until the next whole snapshot, so that one must not fail.
        calls.archive(days_per_step, 0, "");
        calls.archive(days_per_step / 2, 20, ", restate => true");
    } else if (table.kind != Kind::events && random.percent(50)) {
        calls.archive(days_per_step, 20, "");
    } else {
        calls.run();
    }
    calls.json_batch();
    calls.partial_rows();
    if (table.kind == Kind::plain) {
        return calls.steps();
    }
    if (table.kind == Kind::events) {
        calls.run();
    } else {
        calls.restate();
        calls.restate();
    }
    calls.read_the_past();
    calls.undo();
    calls.repair();
    return calls.steps();
}

std::vector<Step> lasting_steps(Random &random, const RandomTable &table, int rows) {
    const std::string removal = table.kind == Kind::plain ? ", missing => 'delete'" : ", missing => 'expire'";
    Calls calls(random, table, rows);
    calls.make_lasting_source();
    calls.run_from_lasting_source(removal);
    for (int left = 6; left > 0; --left) {
        calls.edit_in_place();
        calls.edit_in_place();
        calls.run_from_lasting_source(
            (random.percent(75) ? removal : ", missing => 'keep'") +
            (random.percent(80) ? ""
                                : random.pick<std::string>({", skip_nulls => true", ", keys => 'new'",
                                                            ", duplicates => 'last'", ", dry_run => true"})));
        if (table.kind == Kind::history && random.percent(15)) {
            calls.undo();
        }
    }
    return calls.steps();
}
