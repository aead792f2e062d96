#include "catalog/registration.h"

#include "catalog/own_table.h"
#include "catalog/references.h"
#include "catalog/run_log.h"

namespace mh {
namespace {

constexpr const char *table_name = "registration";

namespace field {
enum : int {
    id,
    target,
    key,
    history,
    first_stamp,
    open_end = first_stamp + stamp_count,
    open_end_iso,
    end_offset,
    first_valid_from,
    time_zone,
    overwrite,
    regenerate,
    order_column,
    tiebreak_column,
    event_time,
    companion,
    found_run,
    found_end,
    sealed_run,
    pruned_end
};
}

void scan(const OwnTable &table, Oid target, Snapshot snapshot, FunctionRef<void(const OwnRow &)> visit) {
    std::array keys = {scan_key(0, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(target))};
    table.scan("registration_target", keys, snapshot, ForwardScanDirection, [&](const OwnRow &row) {
        visit(row);
        return true;
    });
}

Registration read(const OwnRow &row) {
    const auto string = [&](int at) { return row.nulls[at] ? nullptr : TextDatumGetCString(row.values[at]); };
    const auto column = [&](int at) { return row.nulls[at] ? no_column : column_of(row.values[at]); };
    const auto columns = [&](int at) { return row.nulls[at] ? Array<int>() : columns_of(row.values[at]); };

    Registration found;
    found.id = *DatumGetUUIDP(row.values[field::id]);
    found.target = DatumGetObjectId(row.values[field::target]);
    found.key = columns(field::key);
    found.history = DatumGetBool(row.values[field::history]);
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        found.stamps[stamp] = column(field::first_stamp + stamp);
    found.open_end = string(field::open_end);
    found.open_end_iso = string(field::open_end_iso);
    found.end_offset = *DatumGetIntervalP(row.values[field::end_offset]);
    if (!row.nulls[field::first_valid_from])
        found.first_valid_from = DatumGetTimestampTz(row.values[field::first_valid_from]);
    found.time_zone = string(field::time_zone);
    found.overwrite = columns(field::overwrite);
    found.regenerate = columns(field::regenerate);
    found.order_column = column(field::order_column);
    found.tiebreak_column = column(field::tiebreak_column);
    found.event_time = DatumGetBool(row.values[field::event_time]);
    if (!row.nulls[field::companion])
        found.companion = DatumGetObjectId(row.values[field::companion]);
    found.found_run = DatumGetInt64(row.values[field::found_run]);
    found.found_end = DatumGetTimestamp(row.values[field::found_end]);
    found.sealed_run = DatumGetInt64(row.values[field::sealed_run]);
    found.pruned_end = DatumGetTimestamp(row.values[field::pruned_end]);
    return found;
}

// A null snapshot is the catalogs' own.
Array<Registration> read_all(Oid target, Snapshot snapshot) {
    const OwnTable table(table_name, AccessShareLock);
    Array<Registration> found;
    scan(table, target, snapshot, [&](const OwnRow &row) { found.push(read(row)); });
    table.close();
    return found;
}

Row to_row(const OwnTable &table, const Registration &saved) {
    const Row row = table.new_row();
    const auto string = [&](int at, const char *value) {
        if (value)
            row.set(at, CStringGetTextDatum(value));
    };
    const auto column = [&](int at, int value) {
        if (value != no_column)
            row.set(at, column_ref(saved.target, value));
    };
    const auto columns = [&](int at, Columns values) {
        if (!values.empty())
            row.set(at, column_refs(saved.target, values, table.type(at)));
    };

    row.set(field::id, PointerGetDatum(&saved.id));
    row.set(field::target, ObjectIdGetDatum(saved.target));
    columns(field::key, saved.key);
    row.set(field::history, BoolGetDatum(saved.history));
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        column(field::first_stamp + stamp, saved.stamps[stamp]);
    string(field::open_end, saved.open_end);
    string(field::open_end_iso, saved.open_end_iso);
    row.set(field::end_offset, PointerGetDatum(&saved.end_offset));
    if (saved.first_valid_from)
        row.set(field::first_valid_from, TimestampTzGetDatum(*saved.first_valid_from));
    string(field::time_zone, saved.time_zone);
    columns(field::overwrite, saved.overwrite);
    columns(field::regenerate, saved.regenerate);
    column(field::order_column, saved.order_column);
    column(field::tiebreak_column, saved.tiebreak_column);
    row.set(field::event_time, BoolGetDatum(saved.event_time));
    if (OidIsValid(saved.companion))
        row.set(field::companion, ObjectIdGetDatum(saved.companion));
    row.set(field::found_run, Int64GetDatum(saved.found_run));
    row.set(field::found_end, TimestampGetDatum(saved.found_end));
    row.set(field::sealed_run, Int64GetDatum(saved.sealed_run));
    row.set(field::pruned_end, TimestampGetDatum(saved.pruned_end));
    return row;
}

}  // namespace

Oid registration_table() { return own_relation(table_name); }

Array<Registration> registrations_of(Oid target) { return read_all(target, SnapshotSelf); }

std::optional<Registration> find_registration(Oid target) {
    const Array<Registration> found = read_all(target, nullptr);
    if (found.size() > 1)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" is registered twice", get_rel_name(target)),
                errdetail("Registrations of another database were restored or replicated into this one."),
                errhint("Call merge_history.unregister() and then merge_history.register()."));
    return found.empty() ? std::nullopt : std::optional(found[0]);
}

TransactionId writer_of_registration(Oid target) {
    const OwnTable table(table_name, AccessShareLock);
    TransactionId writer = InvalidTransactionId;
    scan(table, target, SnapshotSelf, [&](const OwnRow &row) { writer = row.written_by; });
    table.close();
    return writer;
}

// Writers hold the table's turn or an exclusive lock on it, so SnapshotSelf is stable. It also takes no predicate
// lock, which would tie the serializable transactions of unrelated tables together.
void touch_registration(const Registration &registration) {
    const OwnTable table(table_name, RowExclusiveLock);
    std::optional<ItemPointerData> previous;
    scan(table, registration.target, SnapshotSelf, [&](const OwnRow &row) { previous = row.position; });
    if (previous)
        table.update(*previous, to_row(table, registration));
    else
        table.insert(to_row(table, registration));
    table.close();
}

void save_registration(const Registration &registration) {
    touch_registration(registration);
    // Renews every connection's description of the table, and the plans that hold as_of().
    CacheInvalidateRelcacheByRelid(registration.target);
    CommandCounterIncrement();
}

Array<Oid> remove_registration(Oid target) {
    const OwnTable table(table_name, RowExclusiveLock);
    Array<Oid> companions;
    scan(table, target, SnapshotSelf, [&](const OwnRow &row) {
        const Registration registration = read(row);
        if (OidIsValid(registration.companion))
            companions.push(registration.companion);
        remove_runs(registration);
        table.remove(row.position);
        if (get_rel_name(target))
            CacheInvalidateRelcacheByRelid(target);
    });
    table.close();
    CommandCounterIncrement();
    return companions;
}

}  // namespace mh
