#include "store/change_set.h"

#include "store/heap/gate.h"
#include "table/generated.h"
#include "table/indexes.h"

namespace mh {
namespace {

// An edit's trailer, where it needs one. The outcome's old row may follow.
struct Details {
    Handle handle;
    Outcome outcome;
};
static_assert(sizeof(Details) % sizeof(Datum) == 0);

// As for one MERGE statement, foreign keys and other AFTER triggers see all the changes together.
void with_triggers_at_end(Work body) {
    AfterTriggerBeginQuery();
    body();
    CommandCounterIncrement();
    EState *state = CreateExecutorState();
    // A stable trigger function reads with this snapshot.
    with_snapshot(GetTransactionSnapshot(), [&] {
        state->es_snapshot = GetActiveSnapshot();
        in_context(state->es_query_cxt, [&] { AfterTriggerEndQuery(state); });
    });
    ExecCloseResultRelations(state);
    ExecResetTupleTable(state->es_tupleTable, false);
    FreeExecutorState(state);
}

bool others_have_finished_since(Snapshot snapshot) {
    // No snapshot can be taken then. But that is a direct write, which has neither policies nor triggers to blame.
    if (IsInParallelMode())
        return true;
    Snapshot now = GetLatestSnapshot();
    return now->xmin != snapshot->xmin || now->xmax != snapshot->xmax || now->xcnt != snapshot->xcnt;
}

}  // namespace

ChangeSet::ChangeSet(Target &target, const ChangeOptions &options)
    : target_(target),
      table_(target.table),
      options_(options),
      removal_codec_(table_.shape, {}, Toast::keep),
      end_codec_(table_.shape, table_.layout.end_columns(), Toast::keep),
      insert_codec_(table_.shape, concatenated({options.provided, table_.layout.all_columns()}), Toast::keep),
      complete_codec_(table_.shape, concatenated({insert_codec_.columns(), options.carried}), Toast::keep),
      removals_(table_.shape, removal_codec_, 0, budget::removals.bytes()),
      ends_(table_.shape, end_codec_, 0, budget::edits.bytes()),
      rewrites_(table_.shape, options.stored_codec, 0, budget::edits.bytes()),
      rewrites_in_turn_(table_.shape, options.stored_codec, 0, budget::edits.bytes()),
      restores_(budget::edits.bytes()),
      complete_inserts_(budget::edits.bytes()),
      inserts_(budget::edits.bytes()),
      rewritten_(ColumnSet::make(table_.shape.width())),
      companions_(table_) {}

ForeignKeys &ChangeSet::foreign_keys() {
    if (!foreign_keys_)
        foreign_keys_ = in_context(owner_, [&] { return make<ForeignKeys>(target_, !options_.dry_run); });
    return *foreign_keys_;
}

Bytes ChangeSet::trailer_of(const Edit &edit) const {
    if (edit.turn == 0 && edit.outcome.action == Action::unchanged && edit.outcome.expired_by == 0)
        return {};
    RowBlock trailer;
    trailer.restart_after(sizeof(Details));
    if (edit.replaced && !edit.outcome.follows_previous_insert)
        options_.stored_codec.pack(*edit.replaced, trailer);
    new (trailer.rows().data) Details{edit.handle, edit.outcome};
    return std::as_bytes(std::span(trailer.rows().data, trailer.size()));
}

void ChangeSet::apply(const Edit &edit) {
    const uint64 handle = tag_of(edit.handle);
    switch (edit.kind) {
        case Edit::remove:
            // A plain table's foreign keys do what they were made to do.
            if (table_.keeps_history())
                foreign_keys().add_doomed(edit.handle, edit.row);
            return removals_.add(edit.row, handle);
        case Edit::set_end:
            return ends_.add(edit.row, handle);
        case Edit::rewrite:
            if (table_.keeps_history())
                foreign_keys().add_rewritten(edit.handle, *edit.stored, edit.row);
            for (const int column : edit.changed)
                rewritten_.add(column);
            return edit.turn == 0 ? rewrites_.add(edit.row, handle, {}, trailer_of(edit))
                                  : rewrites_in_turn_.add(edit.row, edit.turn, {}, trailer_of(edit));
        case Edit::restore:
            restores_.add(options_.stored_codec, edit.row);
            return;
        case Edit::open:
            if (edit.is_complete && !options_.carried.empty())
                complete_inserts_.add(complete_codec_, edit.row, 0, {}, trailer_of(edit));
            else
                inserts_.add(insert_codec_, edit.row, 0, {}, trailer_of(edit));
    }
}

void ChangeSet::remember(Companion companion, const Row &row, ColumnSet skips, const LoggedRun &run) {
    if (!options_.dry_run)
        companions_.add(companion, row, skips, run);
}

void ChangeSet::overwrite_kept(const Row &row) {
    if (!options_.dry_run)
        companions_.overwrite_kept(row);
}

void ChangeSet::allow_early_writes(int64 only_inserts) {
    // A run that fails on a later key must not have used up a sequence's values.
    writes_early_ = !options_.dry_run && table_.fresh_columns.empty() && can_write_directly(target_, options_.provided);
    if (writes_early_ && only_inserts > 0)
        direct_writer().expect_inserts(only_inserts, options_.provided);
}

void ChangeSet::write_so_far() {
    if (!writes_early_)
        return;
    target_.progress.enter(Phase::writing);
    write_directly();
    target_.progress.enter(Phase::matching);
}

void ChangeSet::write() {
    target_.progress.enter(Phase::writing);
    if (foreign_keys_)
        foreign_keys_->check();
    write_target();
    companions_.write();
}

void ChangeSet::write_target() {
    const Columns assigned = restores_.count() > 0 ? options_.stored_codec.columns() : options_.provided;
    if (options_.dry_run) {
        write_steps([&](const WriteStep &step) { write_nothing(step); });
    } else if (writes_early_ || can_write_directly(target_, assigned)) {
        const auto inserts = static_cast<int64>(inserts_.count() + complete_inserts_.count());
        if (!direct_writer_ && inserts > 0)
            direct_writer().expect_inserts(inserts, options_.provided);
        explaining_errors([&] {
            write_directly();
            if (direct_writer_)
                direct_writer_->close();
        });
    } else {
        target_.progress.writer = "by SQL";
        const auto by_sql = [&](const WriteStep &step) {
            if (!can_change_partitions_directly(target_, step))
                return write_by_sql(target_, step);
            target_.progress.writer = "partly directly";
            DirectWriter writer(target_);
            writer.write(step);
            writer.close();
        };
        explaining_errors([&] { with_triggers_at_end([&] { write_steps(by_sql); }); });
    }
}

DirectWriter &ChangeSet::direct_writer() {
    if (!direct_writer_)
        direct_writer_ = in_context(owner_, [&] { return make<DirectWriter>(target_); });
    return *direct_writer_;
}

void ChangeSet::write_directly() {
    target_.progress.writer = "directly";
    write_steps([&](const WriteStep &step) { direct_writer().write(step); });
}

void ChangeSet::write_steps(Writer writer) {
    if (removals_.count() > 0 && !options_.dry_run)
        require_privileges(table_.oid, ACL_DELETE);
    const RowCodec &stored = options_.stored_codec;
    const Array<int> rewritten = columns_where(stored.columns(), [&](int column) { return rewritten_.has(column); });
    const auto next_in_turn = [&] {
        auto *row = const_cast<PackedRow *>(rewrites_in_turn_.next());
        if (row)
            row->tag = tag_of(row->trailer<Details>()[0].handle);
        return row;
    };
    write_step(writer, {CMD_DELETE, removal_codec_, {}, [&] { return removals_.next(); }, {}});
    write_step(writer, {.operation = CMD_UPDATE,
                        .codec = end_codec_,
                        .assigned = end_codec_.columns(),
                        .next = [&] { return ends_.next(); },
                        .written = {},
                        .sets_ends = true});
    is_rewriting_ = true;
    write_step(writer, {CMD_UPDATE, stored, rewritten, [&] { return rewrites_.next(); }, {}});
    write_step(writer, {.operation = CMD_UPDATE,
                        .codec = stored,
                        .assigned = rewritten,
                        .next = next_in_turn,
                        .written = {},
                        .in_given_order = true});
    is_rewriting_ = false;
    write_step(writer, {.operation = CMD_INSERT,
                        .codec = stored,
                        .assigned = stored.columns(),
                        .next = [&] { return restores_.next(); },
                        .written = {},
                        .restores = true});
    write_step(writer,
               {CMD_INSERT, complete_codec_, complete_codec_.columns(), [&] { return complete_inserts_.next(); }, {}});
    write_step(writer, {CMD_INSERT, insert_codec_, insert_codec_.columns(), [&] { return inserts_.next(); }, {}});
    target_.progress.spilled |= removals_.spilled() || ends_.spilled() || rewrites_.spilled() ||
                                rewrites_in_turn_.spilled() || restores_.spilled() || inserts_.spilled() ||
                                complete_inserts_.spilled();
}

void ChangeSet::write_step(Writer writer, WriteStep step) {
    const auto next = step.next;
    const PackedRow *first = next();
    if (!first)
        return;
    const auto next_change = [&] {
        CHECK_FOR_INTERRUPTS();
        return first ? std::exchange(first, nullptr) : next();
    };
    const auto written = [&](const PackedRow &change, const Row &stored) { report_written(change, stored); };
    step.next = next_change;
    if (reports() && step.operation != CMD_DELETE && !step.sets_ends)
        step.written = written;
    writer(step);
}

void ChangeSet::write_nothing(const WriteStep &step) const {
    const GeneratedColumns generated(table_);
    const Scratch scratch;
    while (const PackedRow *packed = step.next())
        if (step.written)
            scratch.use([&] {
                const Row row = step.codec.unpacked(*packed);
                generated.compute(row);
                step.written(*packed, row);
            });
}

void ChangeSet::report_written(const PackedRow &change, const Row &stored) {
    if (change.trailer_bytes > 0) {
        const Details &details = change.trailer<Details>()[0];
        const Outcome &outcome = details.outcome;
        const PackedRow *old = outcome.follows_previous_insert ? &previous_insert_.at(0)
                               : change.trailer_bytes > sizeof(Details)
                                   ? reinterpret_cast<const PackedRow *>(&details + 1)
                                   : nullptr;
        const Row old_row = old ? options_.stored_codec.unpacked(*old) : Row{};
        if (outcome.action != Action::unchanged)
            options_.report(outcome.run, outcome.action, old ? &old_row : nullptr, &stored, true);
        if (outcome.expired_by != 0)
            options_.report(outcome.expired_by, Action::expired, &stored, nullptr, true);
    }
    if (!options_.has_sequences)
        return;
    previous_insert_.clear();
    options_.stored_codec.pack(stored, previous_insert_);
}

void ChangeSet::explaining_errors(Work body) const {
    with_reworded_error(body, [&](ErrorData &error) {
        if (error.sqlerrcode == ERRCODE_GENERATED_ALWAYS)
            error.hint = pstrdup("Leave the column out of the source, or make it GENERATED BY DEFAULT.");
        blame_concurrent_insert(error);
        if (error.sqlerrcode == ERRCODE_UNIQUE_VIOLATION && is_rewriting_ && !error.hint)
            error.hint = pstrdup(
                "Rows are updated in the order of the source. If they swap values, make the constraint DEFERRABLE.");
    });
}

// Our snapshot had no row for a key that we insert, so a collision there is with a row committed since. If nobody has
// committed, a policy hid the row or a trigger changed the key, and a retry would not help.
void ChangeSet::blame_concurrent_insert(ErrorData &error) const {
    if (error.sqlerrcode != ERRCODE_UNIQUE_VIOLATION || !error.schema_name || !error.constraint_name)
        return;
    const Oid index = get_relname_relid(error.constraint_name, get_namespace_oid(error.schema_name, true));
    if (!guards_key(table_, index) || !others_have_finished_since(target_.snapshot))
        return;
    raise_concurrent_change(table_, psprintf("Another transaction has inserted a row with the same key. %s",
                                             error.detail ? error.detail : ""));
}

}  // namespace mh
