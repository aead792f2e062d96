#include "commands/repair/repair.h"

#include "commands/citus/provision.h"
#include "commands/repair/forget.h"
#include "commands/repair/undo.h"
#include "store/companion_ddl.h"
#include "store/heap/gate.h"
#include "store/turn.h"

namespace mh {
namespace {

const char *name_of(const RepairTask &task) {
    return task.kind == RepairTask::undo ? "undo" : task.kind == RepairTask::erase ? "erase" : "prune";
}

void pass_task(Wire &wire, RepairTask &task) { wire(task.kind, task.runs, task.key, task.before); }

void check_table(const Table &table, const RepairTask &task) {
    // A plain table has nothing of the past, unless it remembers deletes.
    if (!table.has_order() || task.kind == RepairTask::undo)
        table.require_history(name_of(task));
    table.require_all_rows(name_of(task));
    if (task.kind == RepairTask::undo)
        table.layout.require("undo", {run_stamp, closed_run_stamp});
    else if (task.kind != RepairTask::erase && table.keeps_history())
        table.layout.require("prune", {valid_to_stamp});
}

}  // namespace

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

int64 Repair::change_rows(const RepairTask &task) {
    if (task.kind == RepairTask::undo)
        take_back(*this, task.runs);
    else if (task.kind == RepairTask::erase)
        erase_rows(*this, task.key);
    else
        prune_rows(*this, task.before);
    return changes.removed();
}

// Reading adds to what is there.
void Repair::pass_answer(Wire &wire, int64 &removed) {
    auto [count, sealed_run, pruned_end] = std::tuple(removed, registration.sealed_run, registration.pruned_end);
    wire(count, sealed_run, pruned_end);
    removed += wire.is_reading() ? count : 0;
    registration.sealed_run = std::max(registration.sealed_run, sealed_run);
    registration.pruned_end = std::max(registration.pruned_end, pruned_end);
}

int64 Repair::change_shards(RepairTask &task) {
    int64 removed = 0;
    ShardCall::open(table, task.kind != RepairTask::erase, [&](const ShardCall &call) {
        call.run(
            repair_task, [&](Wire &wire) { pass_task(wire, task); }, InvalidOid, nullptr,
            [&](Wire &wire) { pass_answer(wire, removed); });
    });
    return removed;
}

void Repair::serve(const ShardTask &shard) {
    RepairTask task = {};
    pass_task(shard.request, task);
    require_owner(shard.table.oid);
    check_table(shard.table, task);
    refuse_if(task.kind == RepairTask::undo ? task.runs.empty() : task.kind == RepairTask::erase && !task.key,
              "a shard was given an incomplete task", "Install the same release on all nodes.");
    Progress::track([&](Progress &progress) {
        Target::open(shard.table.oid, true, progress, [&](Target &target) {
            Repair repair(target);
            int64 removed = repair.change_rows(task);
            repair.pass_answer(shard.answer, removed);
        });
    });
}

int64 Repair::run(Oid table, RepairTask &task, FunctionRef<bool(Repair &)> prepare) {
    require_owner(table);
    int64 removed = 0;
    const auto work = [&](Target &target) {
        Repair repair(target);
        if (!prepare || prepare(repair))
            removed = target.table.distribution ? repair.change_shards(task) : repair.change_rows(task);
        // Writing the registration is also what makes a run with an older snapshot fail.
        const auto traces = [](const Registration &of) {
            return std::tuple(of.sealed_run, of.pruned_end, of.rewritten_run);
        };
        traces(repair.registration) != traces(target.table.registration) ? save_registration(repair.registration)
                                                                         : touch_registration(repair.registration);
        log_repair(repair.registration, name_of(task), removed);
        CommandCounterIncrement();
    };
    const auto in_turn = [&](Progress &progress) {
        LockRelationOid(table, RowExclusiveLock);
        check_table(registered_table(table), task);
        require_companions(registered_table(table));
        provide_for_citus(table);
        provide_companions(registered_table(table), {});
        Target::open(table, true, progress, work);
    };
    with_own_memory([&] {
        Progress::track([&](Progress &progress) {
            with_turn(table, psprintf("merge_history.%s()", name_of(task)), [&] { in_turn(progress); });
        });
    });
    return removed;
}

}  // namespace mh
