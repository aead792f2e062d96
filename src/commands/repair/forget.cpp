#include "commands/repair/forget.h"

#include "commands/json_key.h"
#include "store/lookup.h"

namespace mh {

int64 erase_key(Oid target, Jsonb *key) {
    RepairTask task = {.kind = RepairTask::erase, .key = key};
    return Repair::run(target, task);
}

void erase_rows(Repair &repair, Jsonb *key) {
    const Table &table = repair.table;
    const Row values = key_from_json(table, key);
    const Array<int> columns = repair.columns_to_remove();
    const Route route = {Route::by_index, table.oid,
                         table.keeps_history() ? table.indexes.versions : table.indexes.current};
    repair.read(for_key(table, repair.select_sql(columns), values).planned_once(*table.plans, route), columns,
                [&](const Row &version, Handle handle) { repair.remove(version, handle); });
    repair.changes.write();
    forget_key(table, values);
}

int64 prune_versions(Oid target, TimestampTz before) {
    RepairTask task = {.kind = RepairTask::prune, .before = before};
    return Repair::run(target, task);
}

void prune_rows(Repair &repair, TimestampTz before) {
    const Table &table = repair.table;
    const Layout &layout = table.layout;
    Registration &registration = repair.registration;
    if (table.keeps_history()) {
        const Array<int> columns = repair.columns_to_remove(layout.columns({valid_to_stamp, closed_run_stamp}));
        Statement ended(psprintf("%s %s", repair.select_sql(columns), layout.ended_by_sql("$1")));
        repair.read(ended.with(TIMESTAMPTZOID, TimestampTzGetDatum(before)), columns,
                    [&](const Row &version, Handle handle) {
                        const Stamps stamps = layout.read(version);
                        registration.sealed_run = std::max(registration.sealed_run, stamps.closed_run);
                        registration.pruned_end = std::max(registration.pruned_end, stamps.span.end);
                        repair.remove(version, handle);
                    });
        repair.changes.write();
    }
    prune_companions(table, before, registration);
}

}  // namespace mh
