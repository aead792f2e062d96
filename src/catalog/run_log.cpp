#include "catalog/run_log.h"

#include "catalog/own_table.h"
#include "catalog/references.h"

namespace mh {
namespace {

// Each starts with the registration and a number, which are its primary key.
struct Log {
    const char *table;
    const char *index;
};
constexpr Log runs = {"run_log", "run_log_pkey"};
constexpr Log repairs = {"repair_log", "repair_log_pkey"};

namespace field {
enum : int {
    registration,
    run_id,
    effective_at,
    started_at,
    duration,
    run_by,
    undone,
    first_count,
    absent_columns = first_count + action_names.size(),
    label,
    login,
    effective_until,
    undone_at,
    undone_by,
    latest_at,
    source_columns,
    whole_snapshot,
    rewrote,
    overwrote,
    settled
};
}

namespace repair_field {
enum : int { registration, number, action, at, run_by, login, versions };
}

// SnapshotSelf takes no predicate lock, so these shared tables do not tie serializable transactions together.
void scan(const OwnTable &table, const Log &log, const Registration &registration, int64 first, ScanDirection direction,
          FunctionRef<bool(const OwnRow &)> visit) {
    std::array keys = {scan_key(0, BTEqualStrategyNumber, F_UUID_EQ, PointerGetDatum(&registration.id)),
                       scan_key(1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(first))};
    table.scan(log.index, keys, SnapshotSelf, direction, visit);
}

Datum role_name(Oid role) { return DirectFunctionCall1(namein, CStringGetDatum(GetUserNameFromId(role, false))); }

// Without the label, which nothing here needs.
LoggedRun read(const OwnRow &row) {
    const auto flag = [&](int at) { return !row.nulls[at] && DatumGetBool(row.values[at]); };
    const auto time = [&](int at) {
        return row.nulls[at] ? std::nullopt : std::optional(DatumGetTimestampTz(row.values[at]));
    };
    const auto columns = [&](int at) { return row.nulls[at] ? Array<int>() : columns_of(row.values[at]); };
    LoggedRun run;
    run.id = DatumGetInt64(row.values[field::run_id]);
    run.effective_at = DatumGetTimestampTz(row.values[field::effective_at]);
    run.effective_until = time(field::effective_until);
    run.started_at = DatumGetTimestampTz(row.values[field::started_at]);
    run.undone = flag(field::undone);
    for (size_t action = 0; action < action_names.size(); ++action)
        run.counts.of[action] = DatumGetInt64(row.values[field::first_count + action]);
    run.absent_columns = columns(field::absent_columns);
    run.source_columns = columns(field::source_columns);
    run.latest_at = time(field::latest_at);
    run.whole_snapshot = flag(field::whole_snapshot);
    run.rewrote = flag(field::rewrote);
    run.overwrote = flag(field::overwrote) || run.counts[Action::overwritten] > 0;
    if (!row.nulls[field::settled]) {
        const bytea *note = DatumGetByteaPCopy(row.values[field::settled]);
        run.settled = {reinterpret_cast<const std::byte *>(note) + VARHDRSZ, VARSIZE(note) - VARHDRSZ};
    }
    run.written_by = row.first_written_by;
    return run;
}

}  // namespace

LogEnd end_of_log(const Registration &registration) {
    const OwnTable log(runs.table, AccessShareLock);
    LogEnd end;
    scan(log, runs, registration, 0, BackwardScanDirection, [&](const OwnRow &row) {
        const LoggedRun run = read(row);
        if (end.last_run == 0)
            end = {run.id, DT_NOBEGIN, row.written_by};
        if (!run.undone)
            end.effective_at = run.latest();
        return run.undone;
    });
    log.close();
    return end;
}

std::optional<LoggedRun> find_run(const Registration &registration, int64 run) {
    const OwnTable log(runs.table, AccessShareLock);
    std::optional<LoggedRun> found;
    scan(log, runs, registration, run, ForwardScanDirection, [&](const OwnRow &row) {
        if (DatumGetInt64(row.values[field::run_id]) == run)
            found = read(row);
        return false;
    });
    log.close();
    return found;
}

void walk_back(const Registration &registration, FunctionRef<bool(const LoggedRun &)> visit) {
    const OwnTable log(runs.table, AccessShareLock);
    const Scratch scratch;
    scan(log, runs, registration, 0, BackwardScanDirection, [&](const OwnRow &row) {
        bool goes_on = true;
        if (!DatumGetBool(row.values[field::undone]))
            scratch.use([&] { goes_on = visit(read(row)); });
        return goes_on;
    });
    scratch.release();
    log.close();
}

int64 last_rewriting_run(const Registration &registration, int64 run) {
    int64 last = registration.rewritten_run;
    if (last > 0)
        walk_back(registration, [&](const LoggedRun &later) {
            if (later.rewrote)
                last = std::max(last, later.id);
            return later.id > std::max(last, run);
        });
    return last > run ? last : 0;
}

void log_run(const Registration &registration, const LoggedRun &run) {
    const OwnTable log(runs.table, RowExclusiveLock);
    const Interval duration = {std::max<int64>(0, GetCurrentTimestamp() - run.started_at), 0, 0};

    const Row row = log.new_row();
    row.set(field::registration, PointerGetDatum(&registration.id));
    row.set(field::run_id, Int64GetDatum(run.id));
    row.set(field::effective_at, TimestampTzGetDatum(run.effective_at));
    row.set(field::started_at, TimestampTzGetDatum(run.started_at));
    row.set(field::duration, PointerGetDatum(&duration));
    row.set(field::run_by, role_name(GetUserId()));
    row.set(field::login, role_name(GetSessionUserId()));
    row.set(field::undone, BoolGetDatum(run.undone));
    for (int action = 0; action < static_cast<int>(action_names.size()); ++action)
        row.set(field::first_count + action, Int64GetDatum(run.counts.of[action]));
    for (const auto &[at, columns] : {std::pair<int, Columns>(field::absent_columns, run.absent_columns),
                                      {field::source_columns, run.source_columns}})
        if (!columns.empty())
            row.set(at, column_refs(registration.target, columns, log.type(at)));
    if (run.label)
        row.set(field::label, CStringGetTextDatum(run.label));
    if (run.effective_until)
        row.set(field::effective_until, TimestampTzGetDatum(*run.effective_until));
    row.set(field::latest_at, TimestampTzGetDatum(run.latest()));
    row.set(field::whole_snapshot, BoolGetDatum(run.whole_snapshot));
    row.set(field::rewrote, BoolGetDatum(run.rewrote));
    row.set(field::overwrote, BoolGetDatum(run.overwrote));
    if (!run.settled.empty())
        row.set(field::settled,
                PointerGetDatum(cstring_to_text_with_len(reinterpret_cast<const char *>(run.settled.data()),
                                                         static_cast<int>(run.settled.size()))));
    log.insert(row);
    log.close();
    CommandCounterIncrement();
}

void mark_undone(const Registration &registration, int64 first, FunctionRef<void(const LoggedRun &)> visit) {
    const TimestampTz now = GetCurrentTimestamp();
    const OwnTable log(runs.table, RowExclusiveLock);
    scan(log, runs, registration, first, ForwardScanDirection, [&](const OwnRow &row) {
        const LoggedRun run = read(row);
        if (run.undone)
            return true;
        visit(run);
        row.set(field::undone, BoolGetDatum(true));
        row.set(field::undone_at, TimestampTzGetDatum(now));
        row.set(field::undone_by, role_name(GetUserId()));
        log.update(row.position, row);
        return true;
    });
    log.close();
}

void renumber_logged_columns(const Registration &registration, Columns numbers) {
    const OwnTable log(runs.table, RowExclusiveLock);
    int64 last = 0;
    scan(log, runs, registration, 0, ForwardScanDirection, [&](const OwnRow &row) {
        // The scan also meets the rows that it has written.
        if (const int64 id = DatumGetInt64(row.values[field::run_id]); std::exchange(last, id) == id)
            return true;
        for (const int at : {field::absent_columns, field::source_columns})
            if (!row.nulls[at])
                row.set(at, column_refs(registration.target, renumbered(columns_of(row.values[at]), numbers),
                                        log.type(at)));
        log.update(row.position, row);
        return true;
    });
    log.close();
}

void log_repair(const Registration &registration, const char *action, int64 versions) {
    const OwnTable log(repairs.table, RowExclusiveLock);
    int64 last = 0;
    scan(log, repairs, registration, 0, BackwardScanDirection, [&](const OwnRow &row) {
        last = DatumGetInt64(row.values[repair_field::number]);
        return false;
    });
    const Row row = log.new_row();
    row.set(repair_field::registration, PointerGetDatum(&registration.id));
    row.set(repair_field::number, Int64GetDatum(last + 1));
    row.set(repair_field::action, CStringGetTextDatum(action));
    row.set(repair_field::at, TimestampTzGetDatum(GetCurrentTimestamp()));
    row.set(repair_field::run_by, role_name(GetUserId()));
    row.set(repair_field::login, role_name(GetSessionUserId()));
    row.set(repair_field::versions, Int64GetDatum(versions));
    log.insert(row);
    log.close();
}

void remove_logs(const Registration &registration) {
    for (const Log &log : {runs, repairs}) {
        if (!OidIsValid(own_relation(log.table)))
            continue;
        const OwnTable table(log.table, RowExclusiveLock);
        scan(table, log, registration, 0, ForwardScanDirection, [&](const OwnRow &row) {
            table.remove(row.position);
            return true;
        });
        table.close();
    }
}

}  // namespace mh
