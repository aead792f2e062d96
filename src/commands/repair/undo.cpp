#include "commands/repair/undo.h"

#include "rows/key_groups.h"
#include "store/finder.h"
#include "versions/rewinding.h"

namespace mh {
namespace {

[[noreturn]] void refuse(const Table &table, int64 first_run, const char *detail, const char *hint) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("cannot undo run " INT64_FORMAT " of table \"%s\"", first_run, table.name), errdetail("%s", detail),
            errhint("%s", hint));
}

// Returns whether there is anything to undo.
bool check_first_run(const Table &table, int64 first_run) {
    require_privileges(table.oid, ACL_UPDATE);
    const std::optional<LoggedRun> first = find_run(table.registration, first_run);
    if (!first)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("table \"%s\" has no logged run " INT64_FORMAT, table.name, first_run),
                errhint("The view merge_history.runs lists the runs."));
    const char *hint = "Only later runs can be undone. Load the right data again instead.";
    const int64 sealed = table.registration.sealed_run;
    if (!first->undone && first_run <= sealed)
        refuse(table, first_run,
               psprintf("Since run " INT64_FORMAT ", versions were pruned or the table was registered differently.",
                        sealed),
               hint);
    if (table.kind == Kind::events && first->is_of_first_release())
        refuse(table, first_run, "Release 0.1.0 made it, and kept nothing of what late events changed.", hint);
    return !first->undone;
}

class Undo {
public:
    Undo(Repair &repair, std::span<const int64> runs)
        : repair_(repair),
          table_(repair.table),
          runs_(runs),
          last_kept_(runs.front() - 1),
          terms_(table_, false),
          finder_(repair.target, repair.codec) {}

    void take_back() {
        RowSort touched(table_.shape, repair_.codec, table_.position_columns.size(), budget::source_rows.bytes());
        const Layout &layout = table_.layout;
        const Array<int> columns =
            repair_.columns_to_remove(concatenated({table_.position_columns, layout.all_columns()}));
        Statement statement(psprintf("%s %s OPERATOR(pg_catalog.>) $1 OR %s OPERATOR(pg_catalog.>) $1",
                                     repair_.select_sql(columns), layout.quoted(run_stamp),
                                     layout.quoted(closed_run_stamp)));
        repair_.read(statement.with(INT8OID, Int64GetDatum(last_kept_)), columns,
                     [&](const Row &version, Handle handle) {
                         const Stamps stamps = layout.read(version);
                         check_is_undone(stamps.run);
                         check_is_undone(stamps.closed_run);
                         touched.add(version, tag_of(handle), stamps.run > last_kept_ ? Marks() : Mark::must_compare);
                     });
        read_replaced(table_, last_kept_, nullptr, [&](const Row &kept) {
            if (const Stamps stamps = layout.read(kept); stamps.run <= last_kept_)
                touched.add(kept, stamps.closed_run, Mark::remembered);
        });

        repair_.target.progress.enter(Phase::matching);
        const Scratch scratch;
        for (KeyGroups keys(table_.shape, table_.key, table_.position_columns.size(), repair_.codec, touched);
             !keys.done();)
            scratch.use([&] {
                add(keys);
                keys.advance();
            });
        rewind_batch();
    }

private:
    // A version that came from elsewhere with a run id of its own is not ours to take back.
    void check_is_undone(int64 run) const {
        if (run > last_kept_ && !std::ranges::binary_search(runs_, run))
            refuse(table_, runs_.front(),
                   psprintf("A version names run " INT64_FORMAT ", which is not among the logged runs to undo.", run),
                   "Set the run ids of versions that no run wrote to 0.");
    }

    // Where nothing comes back, nothing can overlap, so the key's other versions are not needed.
    void add(const KeyGroups &key) {
        bool only_removes = true;
        for (const PackedRow &row : key.rows)
            only_removes &= row.marks.empty();
        if (only_removes) {
            for (const PackedRow &row : key.rows)
                repair_.remove(repair_.codec.unpacked(row), row.handle());
            return;
        }
        for (const PackedRow &row : key.rows)
            if (row.marks.has(Mark::remembered))
                kept_.add(row);
        ends_.push(kept_.size());
        finder_.add_key(key.first);
        if (finder_.is_full() || is_full_batch(kept_))
            rewind_batch();
    }

    void rewind_batch() {
        finder_.find_all([](size_t) { return true; });
        for (size_t key = 0; key < ends_.size(); ++key)
            scratch_.use([&] {
                const size_t start = key == 0 ? 0 : ends_[key - 1];
                Array<Row> kept;
                for (const PackedRow &row : PackedRows{kept_.rows().data + start, ends_[key] - start})
                    kept.push(repair_.codec.unpacked(row));
                Timeline timeline(terms_, repair_.changes);
                finder_.fill(key, timeline);
                rewind(table_, timeline, kept, last_kept_);
                timeline.emit();
            });
        kept_.clear();
        ends_.clear();
        finder_.clear();
    }

    Repair &repair_;
    const Table &table_;
    std::span<const int64> runs_;
    int64 last_kept_;
    Terms terms_;
    Finder finder_;
    RowBlock kept_;
    Array<size_t> ends_;
    Scratch scratch_;
};

}  // namespace

int64 undo_runs(Oid target, int64 first_run, bool keep_overwritten) {
    RepairTask task = {RepairTask::undo};
    Repair::run(target, task, [&](Repair &repair) {
        const Table &table = repair.table;
        if (!check_first_run(table, first_run))
            return false;
        mark_undone(table.registration, first_run, [&](const LoggedRun &run) {
            task.runs.push(run.id);
            if (run.overwrote && !keep_overwritten)
                ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                        errmsg("run " INT64_FORMAT " of table \"%s\" overwrote values, which cannot be restored",
                               run.id, table.name),
                        errhint("Use keep_overwritten => true to take back all else."));
        });
        if (repair.registration.rewritten_run >= first_run)
            repair.registration.rewritten_run = 0;
        return true;
    });
    return std::ssize(task.runs);
}

void take_back(Repair &repair, std::span<const int64> runs) {
    Undo(repair, runs).take_back();
    repair.changes.write();
    forget_runs_after(repair.table, runs.front() - 1);
}

}  // namespace mh
