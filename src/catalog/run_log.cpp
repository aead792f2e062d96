#include "catalog/run_log.h"

#include "catalog/own_table.h"
#include "catalog/references.h"

namespace mh {
namespace {

constexpr const char *table_name = "run_log";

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
    absent_columns = first_count + action_names.size()
};
}

// SnapshotSelf takes no predicate lock, so this shared table does not tie serializable transactions together.
void scan(const OwnTable &log, const Registration &registration, int64 first, ScanDirection direction,
          FunctionRef<bool(const OwnRow &)> visit) {
    std::array keys = {scan_key(0, BTEqualStrategyNumber, F_UUID_EQ, PointerGetDatum(&registration.id)),
                       scan_key(1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(first))};
    log.scan("run_log_pkey", keys, SnapshotSelf, direction, visit);
}

LoggedRun read(const Row &row) {
    LoggedRun run;
    run.id = DatumGetInt64(row.values[field::run_id]);
    run.effective_at = DatumGetTimestampTz(row.values[field::effective_at]);
    run.started_at = DatumGetTimestampTz(row.values[field::started_at]);
    run.undone = DatumGetBool(row.values[field::undone]);
    for (size_t action = 0; action < action_names.size(); ++action)
        run.counts.of[action] = DatumGetInt64(row.values[field::first_count + action]);
    if (!row.nulls[field::absent_columns])
        run.absent_columns = columns_of(row.values[field::absent_columns]);
    return run;
}

}  // namespace

LogEnd end_of_log(const Registration &registration) {
    const OwnTable log(table_name, AccessShareLock);
    LogEnd end;
    scan(log, registration, 0, BackwardScanDirection, [&](const OwnRow &row) {
        const LoggedRun run = read(row);
        if (end.last_run == 0)
            end = {run.id, DT_NOBEGIN, row.written_by};
        if (!run.undone)
            end.effective_at = run.effective_at;
        return run.undone;
    });
    log.close();
    return end;
}

std::optional<LoggedRun> find_run(const Registration &registration, int64 run) {
    const OwnTable log(table_name, AccessShareLock);
    std::optional<LoggedRun> found;
    scan(log, registration, run, ForwardScanDirection, [&](const OwnRow &row) {
        if (DatumGetInt64(row.values[field::run_id]) == run)
            found = read(row);
        return false;
    });
    log.close();
    return found;
}

void log_run(const Registration &registration, const LoggedRun &run) {
    const OwnTable log(table_name, RowExclusiveLock);
    const Interval duration = {std::max<int64>(0, GetCurrentTimestamp() - run.started_at), 0, 0};
    NameData user;
    namestrcpy(&user, GetUserNameFromId(GetUserId(), false));

    const Row row = log.new_row();
    row.set(field::registration, PointerGetDatum(&registration.id));
    row.set(field::run_id, Int64GetDatum(run.id));
    row.set(field::effective_at, TimestampTzGetDatum(run.effective_at));
    row.set(field::started_at, TimestampTzGetDatum(run.started_at));
    row.set(field::duration, PointerGetDatum(&duration));
    row.set(field::run_by, NameGetDatum(&user));
    row.set(field::undone, BoolGetDatum(run.undone));
    for (int action = 0; action < static_cast<int>(action_names.size()); ++action)
        row.set(field::first_count + action, Int64GetDatum(run.counts.of[action]));
    if (!run.absent_columns.empty())
        row.set(field::absent_columns,
                column_refs(registration.target, run.absent_columns, log.type(field::absent_columns)));
    log.insert(row);
    log.close();
    CommandCounterIncrement();
}

void mark_undone(const Registration &registration, int64 first, FunctionRef<void(const LoggedRun &)> visit) {
    const OwnTable log(table_name, RowExclusiveLock);
    scan(log, registration, first, ForwardScanDirection, [&](const OwnRow &row) {
        const LoggedRun run = read(row);
        if (run.undone)
            return true;
        visit(run);
        row.set(field::undone, BoolGetDatum(true));
        log.update(row.position, row);
        return true;
    });
    log.close();
}

void remove_runs(const Registration &registration) {
    const OwnTable log(table_name, RowExclusiveLock);
    scan(log, registration, 0, ForwardScanDirection, [&](const OwnRow &row) {
        log.remove(row.position);
        return true;
    });
    log.close();
}

}  // namespace mh
