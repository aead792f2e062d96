#include "random_run.h"

#include <algorithm>

namespace {

using Role = Column::Role;

SourceRow random_source_row(const Table &table, const RunModel &model, Key key, int edit_chance, Random &random) {
    const Row *stored = model.current(key);
    Row row = stored != nullptr ? *stored : table.random_row(key, random);
    const bool edited = stored == nullptr || random.percent(edit_chance);
    for (std::size_t i = 0; i < row.size(); ++i) {
        const Column &column = table.columns[i];
        const bool drawn = edited || row[i] == null_value;
        if (column.is_data() && edited && random.percent(40)) {
            row[i] = table.random_value(i, random);
        } else if (column.role == Role::order && drawn) {
            // It drifts upwards, with ties and steps back.
            row[i] = static_cast<int>(model.runs().size()) / 2 + random.below(4);
        } else if (column.role == Role::tiebreak && drawn) {
            row[i] = random.below(3);
        } else if (column.role == Role::date && edited) {
            // Before and after the run's time, and the version's start.
            const int days = static_cast<int>(model.runs().size()) / 2 + random.below(3);
            row[i] = random.percent(20) ? null_value : days * (column.type == &date_type() ? 1 : 23);
        } else if (column.role == Role::inferred) {
            row[i] = 0;
        }
    }
    return {key, row, false};
}

// It has no order value.
void make_placeholder(SourceRow &row, const Table &table) {
    for (std::size_t i = 0; i < row.values.size(); ++i) {
        const Role role = table.columns[i].role;
        if (role == Role::order || role == Role::tiebreak || role == Role::inferred) {
            row.values[i] = role == Role::inferred ? 1 : null_value;
        }
    }
}

void choose_rows(Run &run, const Table &table, const RunModel &model, int keys, Random &random) {
    const int key_chance = random.percent(4) ? 0 : random.pick<int>({100, 95, 80, 80, 40, 10});
    const int edit_chance = random.pick<int>({0, 20, 50, 50, 100});
    const int delete_chance = random.pick<int>({0, 0, 20});
    const int repeat_chance = run.last_duplicate_wins ? 30 : 0;
    const auto inferred = table.find(Role::inferred);
    const int placeholder_chance = inferred && run.supplied[*inferred] ? 35 : 0;
    for (Key key = 0; key < keys; ++key) {
        int chance = placeholder_chance;
        for (bool wanted = random.percent(key_chance); wanted; wanted = random.percent(repeat_chance)) {
            run.rows.push_back(random_source_row(table, model, key, edit_chance, random));
            run.rows.back().deletes = random.percent(delete_chance);
            if (!run.rows.back().deletes && random.percent(chance)) {
                make_placeholder(run.rows.back(), table);
                chance = 0;
            }
        }
    }
    if (!run.rows.empty() && random.percent(5)) {
        run.rows.push_back(random_source_row(table, model, random.pick(run.rows).key, 50, random));
    }
    if (random.percent(80)) {
        random.shuffle(run.rows);
    }
}

void choose_missing(Run &run, const Table &table, Random &random) {
    const std::string removal = table.layout ? "expire" : "delete";
    run.missing = random.pick<std::string>({"", "keep", removal});
    if (run.missing.empty() && run.has_deletes() && random.percent(80)) {
        run.missing = removal;
    }
    if (run.looks_for_missing(table)) {
        if (random.percent(40)) {
            run.scope_region = random.below(3);
        }
        if (random.percent(40)) {
            run.max_missing = random.pick<double>({0, 0.25, 0.5, 1, 1, 1});
        }
    }
}

// Once a run has read the clock, a later time in the test's own past would be refused. Whether a range
// becomes empty must be known beforehand, so its runs do not read it.
std::optional<Instant> random_time(const Layout &layout, const RunModel &model, Random &random) {
    const Instant previous = model.runs().empty() ? test_epoch : model.runs().back().at;
    if (!model.runs().empty() && random.percent(3)) {
        return previous - 1;
    }
    if (previous > test_epoch + 365 * one_day || (layout.range.empty() && random.percent(3))) {
        return std::nullopt;
    }
    return previous +
           random.pick<Instant>({0, 1, one_second, 7 * one_hour, 7 * one_hour, one_day, 2 * one_day + one_hour});
}

Run random_options(const Table &table, Random &random) {
    Run run;
    run.supplied = random_columns(table, random.percent(30) ? 50 : 100, random);
    run.last_duplicate_wins = random.percent(25);
    run.skip_nulls = random.percent(20);
    run.dry_run = random.percent(10);
    run.keys = random.percent(15) ? random.pick<std::string>({"all", "new", "known"}) : "";
    run.absent_columns = random.pick<std::string>({"", "", "keep", "null"});
    return run;
}

}  // namespace

ColumnSet random_columns(const Table &table, int data_chance, Random &random) {
    ColumnSet supplied;
    for (const Column &column : table.columns) {
        supplied.push_back(column.is_data() || column.role == Role::inferred
                               ? random.percent(data_chance)
                               : !column.from_sequence() && column.role != Role::generated);
    }
    return supplied;
}

void skip_some_values(Run &run, const Table &table, Random &random) {
    for (SourceRow &row : run.rows) {
        for (std::size_t i = 0; i < row.values.size(); ++i) {
            if (table.columns[i].is_data() && run.supplied[i] && random.percent(35)) {
                row.values[i] = skipped_value;
            }
        }
    }
}

void choose_json(Run &run, const Table &table, int chance, Random &random) {
    // Whether a row of NULLs and absent fields is empty is left open.
    const bool has_null_key =
        table.null_keys && std::ranges::any_of(run.rows, [](const SourceRow &row) { return row.key == 0; });
    run.as_json = !run.rows.empty() && !has_null_key && random.percent(chance);
    for (std::size_t i = 0; run.as_json && i < run.supplied.size(); ++i) {
        run.supplied[i] = run.supplied[i] && std::ranges::any_of(run.rows, [&](const SourceRow &row) {
                              return row.values[i] != skipped_value;
                          });
    }
}

Run random_archive(const Table &table, const RunModel &model, int keys, Random &random) {
    Run archive = random_options(table, random);
    archive.archive = true;
    Instant time = model.runs().empty() ? test_epoch : model.runs().back().at;
    for (int left = 1 + random.below(4); left > 0; --left) {
        Run snapshot = archive;
        snapshot.rows.clear();
        choose_rows(snapshot, table, model, keys, random);
        for (SourceRow &row : snapshot.rows) {
            row.snapshot = time;
            archive.rows.insert(archive.rows.end(), archive.is_empty(row) ? 0 : 1, row);
        }
        time += random.pick<Instant>({1, 7 * one_hour, one_day});
    }
    random.shuffle(archive.rows);
    if (random.percent(15)) {
        skip_some_values(archive, table, random);
    }
    choose_missing(archive, table, random);
    return archive;
}

Run random_run(const Table &table, const RunModel &model, int keys, Random &random) {
    Run run = random_options(table, random);
    choose_rows(run, table, model, keys, random);
    if (random.percent(20)) {
        skip_some_values(run, table, random);
    }
    choose_json(run, table, 20, random);
    const SourceRow empty{0, Row(table.columns.size(), null_value)};
    if (!run.as_json && run.is_empty(empty) && random.percent(10)) {
        run.rows.insert(run.rows.end(), 2, empty);
    }
    choose_missing(run, table, random);
    if (table.layout) {
        run.effective_at = random_time(*table.layout, model, random);
    }
    if (random.percent(12)) {
        run.run_id = model.last_run_id() + random.below(5);
    }
    return run;
}

Run full_snapshot(const Table &table, const RunModel &model, int keys, Random &random) {
    Run run;
    run.supplied = random_columns(table, 100, random);
    for (Key key = 0; key < keys; ++key) {
        run.rows.push_back(random_source_row(table, model, key, 50, random));
    }
    random.shuffle(run.rows);
    return run;
}
