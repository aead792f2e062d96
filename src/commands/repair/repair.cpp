#include "commands/repair/repair.h"

#include "commands/json_key.h"
#include "store/change_set.h"
#include "store/companion.h"
#include "store/foreign_keys.h"
#include "store/lookup.h"
#include "store/turn.h"

namespace mh {
namespace {

// What the three have in common.
class Repair {
public:
    explicit Repair(Target &opened)
        : target(opened),
          table(opened.table),
          registration(table.registration),
          changes(opened, {}),
          foreign_keys_(opened) {}

    // `statement` selects what select_sql() says.
    const char *select_sql(Columns columns, const char *condition) const {
        return psprintf("SELECT %s%s%s FROM %s WHERE %s", target.address_sql(), columns.empty() ? "" : ", ",
                        table.shape.list(columns), table.sql_name(), condition);
    }
    void read(Statement &statement, Columns columns, StoredRowHandler visit) {
        target.progress.enter(Phase::scanning);
        // Locking rows is not possible in parallel mode.
        target.read(statement.without_jit().in_parallel(!foreign_keys_.any()), columns,
                    [&](const Row &row, Handle handle, const Row &) { visit(row, handle); });
    }

    void remove(Handle handle) {
        foreign_keys_.add_doomed(handle);
        changes.remove(handle, silent);
        ++removed;
    }

    // Writing the registration is also what makes a run with an older snapshot fail.
    void finish() {
        foreign_keys_.check();
        changes.write();
        const bool changed = registration.sealed_run != table.registration.sealed_run ||
                             registration.pruned_end != table.registration.pruned_end;
        changed ? save_registration(registration) : touch_registration(registration);
        CommandCounterIncrement();
    }

    Target &target;
    const Table &table;
    Registration registration;
    ChangeSet changes;
    int64 removed = 0;

private:
    ForeignKeys foreign_keys_;
};

int64 repair(Oid oid, const char *name, FunctionRef<int64(Repair &)> body) {
    require_owner(oid);
    int64 result = 0;
    const auto work = [&](Target &target) {
        target.table.require_history(name);
        if (row_security_applies(oid))
            ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                    errmsg("%s must see all rows of table \"%s\", but row security applies", name, target.table.name),
                    errhint("Call it as a role with BYPASSRLS, or use ALTER TABLE ... NO FORCE ROW LEVEL SECURITY."));
        if (target.table.registration.event_time)
            require_companion(target.table);
        Repair repairing(target);
        result = body(repairing);
        repairing.finish();
    };
    with_own_memory([&] {
        Progress::track([&](Progress &progress) {
            with_turn(oid, psprintf("merge_history.%s()", name), [&] { Target::open(oid, true, progress, work); });
        });
    });
    return result;
}

// Returns whether there is anything to undo.
bool check_undo(const Table &table, int64 first_run) {
    table.refuse_event_time("undo");
    table.layout.require("undo", {run_stamp, closed_run_stamp});
    require_privileges(table.oid, ACL_UPDATE);
    const std::optional<LoggedRun> first = find_run(table.registration, first_run);
    if (!first)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("table \"%s\" has no logged run " INT64_FORMAT, table.name, first_run),
                errhint("The view merge_history.runs lists the runs."));
    const int64 sealed = table.registration.sealed_run;
    if (!first->undone && first_run <= sealed)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("cannot undo run " INT64_FORMAT " of table \"%s\"", first_run, table.name),
                errdetail("Since run " INT64_FORMAT ", versions were pruned or the table was registered differently.",
                          sealed),
                errhint("Only later runs can be undone. Load the right data again instead."));
    return !first->undone;
}

// A version that came from elsewhere with a run id of its own is not ours to take back.
void check_is_undone(const Table &table, int64 run, std::span<const int64> undone) {
    if (run >= undone.front() && !std::ranges::binary_search(undone, run))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("cannot undo run " INT64_FORMAT " of table \"%s\"", undone.front(), table.name),
                errdetail("A version names run " INT64_FORMAT ", which is not among the logged runs to undo.", run),
                errhint("Set the run ids of versions that no run wrote to 0."));
}

// Returns the latest time among them.
Moment prune_remembered_deletes(const Table &table, TimestampTz before) {
    const char *order = table.shape.quoted(table.registration.order_column);
    const char *old_ones =
        psprintf("FROM %s WHERE %s OPERATOR(pg_catalog.<=) %s", qualified_name(table.registration.companion), order,
                 table.order_time.at_sql("$1", 0));
    const Row latest = table.shape.new_row();
    as_companion_owner(table, [&] {
        Statement(psprintf("SELECT pg_catalog.max(%s) %s", order, old_ones))
            .with(TIMESTAMPTZOID, TimestampTzGetDatum(before))
            .read([&](const Row &result) { latest.copy(table.registration.order_column, result, 0); });
        Statement(psprintf("DELETE %s", old_ones)).with(TIMESTAMPTZOID, TimestampTzGetDatum(before)).run();
    });
    return latest.nulls[table.registration.order_column] ? DT_NOBEGIN : table.event_moment(latest);
}

}  // namespace

int64 undo_runs(Oid target, int64 first_run, bool keep_overwritten) {
    return repair(target, "undo", [&](Repair &repairing) -> int64 {
        const Table &table = repairing.table;
        if (!check_undo(table, first_run))
            return 0;
        Array<int64> runs;
        mark_undone(table.registration, first_run, [&](const LoggedRun &run) {
            runs.push(run.id);
            if (run.counts[Action::overwritten] > 0 && !keep_overwritten)
                ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                        errmsg("run " INT64_FORMAT " of table \"%s\" overwrote values, which cannot be restored",
                               run.id, table.name),
                        errhint("Use keep_overwritten => true to take back all else."));
        });

        const Layout &layout = table.layout;
        const Row reopened = table.shape.new_row();
        layout.set_open(reopened);
        const Array<int> columns = layout.columns({run_stamp, closed_run_stamp});
        Statement touched(
            repairing.select_sql(columns, psprintf("%s OPERATOR(pg_catalog.>=) $1 OR %s OPERATOR(pg_catalog.>=) $1",
                                                   layout.quoted(run_stamp), layout.quoted(closed_run_stamp))));
        repairing.read(touched.with(INT8OID, Int64GetDatum(first_run)), columns,
                       [&](const Row &version, Handle handle) {
                           for (const Stamp stamp : {run_stamp, closed_run_stamp})
                               check_is_undone(table, layout.number(stamp, version), runs);
                           if (layout.number(run_stamp, version) >= first_run)
                               repairing.remove(handle);
                           else
                               repairing.changes.set_end(reopened, handle, silent);
                       });
        return static_cast<int64>(runs.size());
    });
}

int64 erase_key(Oid target, Jsonb *key) {
    return repair(target, "erase", [&](Repair &repairing) {
        const Table &table = repairing.table;
        const Row values = key_from_json(table, key);
        const Columns columns = table.key.columns();
        const char *condition = key_condition(
            table, [&](size_t part) { return values.nulls[columns[part]] ? nullptr : psprintf("$%zu", part + 1); });
        const auto for_key = [&](const char *sql) {
            Statement statement(sql);
            for (const int column : columns)
                statement.with(table.shape[column].atttypid, values.values[column], values.nulls[column]);
            return statement.planned_once(*table.plans, {Route::by_index, table.oid, table.indexes.versions});
        };

        Statement versions = for_key(repairing.select_sql({}, condition));
        repairing.read(versions, {}, [&](const Row &, Handle handle) { repairing.remove(handle); });
        if (table.registration.event_time)
            as_companion_owner(table, [&] {
                for_key(psprintf("DELETE FROM %s WHERE %s", qualified_name(table.registration.companion), condition))
                    .run();
            });
        return repairing.removed;
    });
}

int64 prune_versions(Oid target, TimestampTz before) {
    return repair(target, "prune", [&](Repair &repairing) {
        const Layout &layout = repairing.table.layout;
        Registration &registration = repairing.registration;
        layout.require("prune", {valid_to_stamp});
        const Array<int> columns = layout.columns({valid_to_stamp, closed_run_stamp});
        Statement ended(repairing.select_sql(columns, layout.ended_by_sql()));
        repairing.read(
            ended.with(TIMESTAMPTZOID, TimestampTzGetDatum(before)), columns, [&](const Row &version, Handle handle) {
                registration.sealed_run = std::max(registration.sealed_run, layout.number(closed_run_stamp, version));
                registration.pruned_end = std::max(registration.pruned_end, layout.end_of(version));
                repairing.remove(handle);
            });
        if (registration.event_time)
            registration.pruned_end =
                std::max(registration.pruned_end, prune_remembered_deletes(repairing.table, before));
        return repairing.removed;
    });
}

}  // namespace mh
