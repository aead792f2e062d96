#include "catalog/registration.h"

#include "catalog/own_table.h"
#include "catalog/references.h"
#include "catalog/run_log.h"

namespace mh {
namespace {

constexpr const char *table_name = "registration";

constexpr std::array<const char *, companion_count> companion_fields = {"companion", "replaced_companion",
                                                                        "events_companion"};

template <typename Visit, typename Saved>
void for_each_field(const Visit &visit, Saved &saved) {
    for_each_setting([&](const Setting &setting, auto &value) { visit(setting.name, value); }, saved);
    visit("id", saved.id);
    visit("target", saved.target);
    visit("open_end_iso", saved.open_end_iso);
    for (const Companion companion : all_companions)
        visit(companion_fields[companion], saved.companions[companion]);
    visit("inbox", saved.inbox);
    visit("added_columns", saved.added_columns);
    visit("found_run", saved.found_run);
    visit("found_end", saved.found_end);
    visit("sealed_run", saved.sealed_run);
    visit("pruned_end", saved.pruned_end);
    visit("rewritten_run", saved.rewritten_run);
    visit("untraced_run", saved.untraced_run);
}

void decode(Datum value, pg_uuid_t &to) { to = *DatumGetUUIDP(value); }
void decode(Datum value, bool &to) { to = DatumGetBool(value); }
void decode(Datum value, Oid &to) { to = DatumGetObjectId(value); }
void decode(Datum value, int64 &to) { to = DatumGetInt64(value); }
void decode(Datum value, Interval &to) { to = *DatumGetIntervalP(value); }
void decode(Datum value, const char *&to) { to = TextDatumGetCString(value); }
void decode(Datum value, int &to) { to = column_of(value); }
void decode(Datum value, Array<int> &to) { to = columns_of(value); }
template <typename T>
void decode(Datum value, std::optional<T> &to) {
    decode(value, to.emplace());
}

// Leaves NULL what is not given.
struct Encoder {
    void operator()(const pg_uuid_t &value) const { row.set(field, PointerGetDatum(&value)); }
    void operator()(bool value) const { row.set(field, BoolGetDatum(value)); }
    void operator()(Oid value) const { row.set(field, ObjectIdGetDatum(value)); }
    void operator()(int64 value) const { row.set(field, Int64GetDatum(value)); }
    void operator()(const Interval &value) const { row.set(field, PointerGetDatum(&value)); }
    void operator()(const char *value) const {
        if (value)
            row.set(field, CStringGetTextDatum(value));
    }
    void operator()(int column) const {
        if (column != no_column)
            row.set(field, column_ref(target, column));
    }
    void operator()(const Array<int> &columns) const {
        if (!columns.empty())
            row.set(field, column_refs(target, columns, type));
    }
    template <typename T>
    void operator()(const std::optional<T> &value) const {
        if (value)
            (*this)(*value);
    }

    Row row;
    int field;
    Oid type;
    Oid target;
};

void scan(const OwnTable &table, Oid target, Snapshot snapshot, FunctionRef<void(const OwnRow &)> visit) {
    std::array keys = {scan_key(0, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(target))};
    table.scan("registration_target", keys, snapshot, ForwardScanDirection, [&](const OwnRow &row) {
        visit(row);
        return true;
    });
}

Registration read(const OwnTable &table, const Row &row) {
    Registration found;
    for_each_field(
        [&](const char *name, auto &value) {
            if (const int field = table.column(name); field != no_column && !row.nulls[field])
                decode(row.values[field], value);
        },
        found);
    return found;
}

// A null snapshot is the catalogs' own.
Array<Registration> read_all(Oid target, Snapshot snapshot) {
    const OwnTable table(table_name, AccessShareLock);
    Array<Registration> found;
    scan(table, target, snapshot, [&](const OwnRow &row) { found.push(read(table, row)); });
    table.close();
    return found;
}

// Writers hold the table's turn or an exclusive lock on it, so SnapshotSelf is stable. It also takes no predicate
// lock, which would tie the serializable transactions of unrelated tables together.
void write(const Registration &saved, Oid stored_as) {
    const OwnTable table(table_name, RowExclusiveLock);
    const Row row = table.new_row();
    for_each_field(
        [&](const char *name, const auto &value) {
            if (const int field = table.column(name); field != no_column)
                Encoder{row, field, table.type(field), saved.target}(value);
        },
        saved);
    std::optional<ItemPointerData> previous;
    scan(table, stored_as, SnapshotSelf, [&](const OwnRow &stored) { previous = stored.position; });
    previous ? table.update(*previous, row) : table.insert(row);
    table.close();
}

}  // namespace

Oid registration_table() { return own_relation(table_name); }

bool catalog_is_current() { return OidIsValid(own_relation("repair_log")); }

void require_current_catalog() {
    if (!catalog_is_current() && OidIsValid(registration_table()))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("extension \"merge_history\" is older than its installed library"),
                errhint("Run ALTER EXTENSION merge_history UPDATE in this database."));
}

Array<Registration> registrations_with_companion(std::span<const Oid> tables) {
    const OwnTable table(table_name, AccessShareLock);
    Array<int> fields = {table.column("inbox")};
    for (const char *name : companion_fields)
        fields.push(table.column(name));
    Array<Registration> found;
    table.scan("registration_target", {}, SnapshotSelf, ForwardScanDirection, [&](const OwnRow &row) {
        if (std::ranges::any_of(fields, [&](int field) {
                return field != no_column && !row.nulls[field] &&
                       std::ranges::count(tables, DatumGetObjectId(row.values[field])) > 0;
            }))
            found.push(read(table, row));
        return true;
    });
    table.close();
    return found;
}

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

// Once is enough, and each further row version would slow down the next call.
void touch_registration(const Registration &registration) {
    if (!TransactionIdIsCurrentTransactionId(writer_of_registration(registration.target)))
        write(registration, registration.target);
}

void save_registration(const Registration &registration) { move_registration(registration.target, registration); }

void move_registration(Oid from, const Registration &registration) {
    write(registration, from);
    // Renews every connection's description of the table, and the plans that hold as_of().
    CacheInvalidateRelcacheByRelid(registration.target);
    CommandCounterIncrement();
}

Array<Registration> remove_registration(Oid target) {
    const OwnTable table(table_name, RowExclusiveLock);
    Array<Registration> removed;
    scan(table, target, SnapshotSelf, [&](const OwnRow &row) {
        removed.push(read(table, row));
        remove_logs(removed.back());
        table.remove(row.position);
        if (get_rel_name(target))
            CacheInvalidateRelcacheByRelid(target);
    });
    table.close();
    CommandCounterIncrement();
    return removed;
}

}  // namespace mh
