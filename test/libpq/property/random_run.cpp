#include "random_run.h"

namespace {

using Role = Column::Role;

ColumnSet random_columns(const Table &table, int data_chance, Random &random) {
    ColumnSet supplied;
    for (const Column &column : table.columns) {
        supplied.push_back(column.is_data() ? random.percent(data_chance)
                                            : !column.from_sequence() && column.role != Role::generated);
    }
    return supplied;
}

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
        }
    }
    return {key, row, false};
}

void choose_rows(Run &run, const Table &table, const RunModel &model, int keys, Random &random) {
    const int key_chance = random.percent(4) ? 0 : random.pick<int>({100, 95, 80, 80, 40, 10});
    const int edit_chance = random.pick<int>({0, 20, 50, 50, 100});
    const int delete_chance = random.pick<int>({0, 0, 20});
    const int repeat_chance = run.last_duplicate_wins ? 30 : 0;
    for (Key key = 0; key < keys; ++key) {
        for (bool wanted = random.percent(key_chance); wanted; wanted = random.percent(repeat_chance)) {
            run.rows.push_back(random_source_row(table, model, key, edit_chance, random));
            run.rows.back().deletes = random.percent(delete_chance);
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
    if (run.missing == removal || (run.missing.empty() && table.layout)) {
        if (random.percent(40)) {
            run.scope_region = random.below(3);
        }
        if (random.percent(40)) {
            run.max_missing = random.pick<double>({0, 0.25, 0.5, 1, 1, 1});
        }
    }
}

// Once a run has read the clock, a later time in the test's own past would be refused.
std::optional<Instant> random_time(const RunModel &model, Random &random) {
    const Instant previous = model.runs().empty() ? test_epoch : model.runs().back().at;
    if (!model.runs().empty() && random.percent(3)) {
        return previous - 1;
    }
    if (previous > test_epoch + 365 * one_day || random.percent(3)) {
        return std::nullopt;
    }
    return previous +
           random.pick<Instant>({0, 1, one_second, 7 * one_hour, 7 * one_hour, one_day, 2 * one_day + one_hour});
}

}  // namespace

Run random_run(const Table &table, const RunModel &model, int keys, Random &random) {
    Run run;
    run.supplied = random_columns(table, random.percent(30) ? 50 : 100, random);
    run.last_duplicate_wins = random.percent(25);
    run.skip_nulls = random.percent(20);
    run.dry_run = random.percent(10);
    choose_rows(run, table, model, keys, random);
    choose_missing(run, table, random);
    if (table.layout) {
        run.effective_at = random_time(model, random);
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
