#include "commands/repair/repair.h"

#include "store/companion_ddl.h"
#include "store/heap/gate.h"
#include "store/turn.h"

namespace mh {

Repair::Repair(Target &opened)
    : target(opened),
      table(opened.table),
      registration(table.registration),
      codec(table.shape, table.stored_columns, Toast::keep),
      changes(opened, {codec}) {}

const char *Repair::select_sql(Columns columns) const {
    return psprintf("SELECT %s%s%s FROM %s WHERE", target.address_sql(), columns.empty() ? "" : ", ",
                    table.shape.list(columns), table.sql_name());
}

void Repair::read(Statement statement, Columns columns, StoredRowHandler visit) {
    target.progress.enter(Phase::scanning);
    // Locking rows is not possible in parallel mode.
    const bool in_parallel = !changes.checks_foreign_keys() && can_enter_parallel_mode(table.oid);
    target.declare(statement, columns).without_jit().in_parallel(in_parallel);
    target.read(statement, columns, [&](const Row &row, Handle handle, const Row &) { visit(row, handle); });
}

Array<int> Repair::columns_to_remove(Columns more) {
    return concatenated({more, changes.checks_foreign_keys() ? table.stored_columns : Columns()});
}

int64 Repair::run(Oid table, const char *name, FunctionRef<int64(Repair &)> body) {
    require_owner(table);
    int64 result = 0;
    const auto work = [&](Target &target) {
        Repair repair(target);
        result = body(repair);
        // Writing the registration is also what makes a run with an older snapshot fail.
        const auto traces = [](const Registration &of) {
            return std::tuple(of.sealed_run, of.pruned_end, of.rewritten_run);
        };
        traces(repair.registration) != traces(target.table.registration) ? save_registration(repair.registration)
                                                                         : touch_registration(repair.registration);
        log_repair(repair.registration, name, repair.changes.removed());
        CommandCounterIncrement();
    };
    const auto in_turn = [&](Progress &progress) {
        LockRelationOid(table, RowExclusiveLock);
        const Table &described = registered_table(table);
        // A plain table has nothing of the past, unless it remembers deletes.
        if (!described.has_order() || strcmp(name, "undo") == 0)
            described.require_history(name);
        described.require_all_rows(name);
        require_companions(described);
        provide_companions(described, {});
        Target::open(table, true, progress, work);
    };
    with_own_memory([&] {
        Progress::track([&](Progress &progress) {
            with_turn(table, psprintf("merge_history.%s()", name), [&] { in_turn(progress); });
        });
    });
    return result;
}

}  // namespace mh
