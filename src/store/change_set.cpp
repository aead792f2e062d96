#include "store/change_set.h"

#include "store/heap/gate.h"
#include "table/indexes.h"

namespace mh {
namespace {

Array<int> concatenated(std::initializer_list<Columns> parts) {
    Array<int> columns;
    for (const Columns part : parts)
        columns.append(part);
    return columns;
}

Action action_of(const PackedRow &change) { return static_cast<Action>(change.trailer<uint64>()[0] & 0xff); }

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
      overwrite_codec_(table_.shape, options.provided, Toast::keep),
      insert_codec_(table_.shape, concatenated({options.provided, table_.layout.all_columns()}), Toast::keep),
      carrying_codec_(table_.shape, concatenated({insert_codec_.columns(), options.carried}), Toast::keep),
      removals_(table_.shape, removal_codec_, 0, budget::removals.bytes()),
      ends_(table_.shape, end_codec_, 0, budget::edits.bytes()),
      overwrites_(table_.shape, overwrite_codec_, 0, budget::edits.bytes()),
      inserts_(budget::edits.bytes()),
      carrying_inserts_(budget::edits.bytes()),
      overwritten_(make_zeroed<bool>(table_.shape.width())) {
    if (!options.results)
        return;
    report_ = make<Report>(table_, *options.results);
    virtual_columns_ = make<GeneratedColumns>(target.relation, GeneratedColumns::only_virtual);
    old_row_ = table_.shape.new_row();
    if (table_.registration.event_time)
        data_codec_ = make<RowCodec>(table_.shape, table_.data_columns, Toast::keep);
}

void ChangeSet::overwrite(const Row &row, Columns changed, Handle handle, uint64 flags) {
    for (const int column : changed)
        overwritten_[column] = true;
    overwrites_.add(row, tag_of(handle), {}, bytes_of(flags));
}

void ChangeSet::insert(const Row &row, bool carrying, Handle predecessor, uint64 flags) {
    if (carrying && !options_.carried.empty())
        carrying_inserts_.add(carrying_codec_, row, tag_of(predecessor), {}, bytes_of(flags));
    else
        inserts_.add(insert_codec_, row, tag_of(predecessor), {}, bytes_of(flags));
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
    if (options_.dry_run) {
        write_steps([&](const WriteStep &step) { write_nothing(target_, step); });
    } else if (writes_early_ || can_write_directly(target_, options_.provided)) {
        const auto inserts = static_cast<int64>(inserts_.count() + carrying_inserts_.count());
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
    Array<int> overwritten;
    for (const int column : options_.provided)
        if (overwritten_[column])
            overwritten.push(column);
    write_step(writer, CMD_DELETE, removal_codec_, {}, [&] { return removals_.next(); });
    write_step(writer, CMD_UPDATE, end_codec_, end_codec_.columns(), [&] { return ends_.next(); });
    write_step(writer, CMD_UPDATE, overwrite_codec_, overwritten, [&] { return overwrites_.next(); });
    write_step(writer, CMD_INSERT, carrying_codec_, carrying_codec_.columns(),
               [&] { return carrying_inserts_.next(); });
    write_step(writer, CMD_INSERT, insert_codec_, insert_codec_.columns(), [&] { return inserts_.next(); });
    target_.progress.spilled |= removals_.spilled() || ends_.spilled() || overwrites_.spilled() || inserts_.spilled() ||
                                carrying_inserts_.spilled();
}

void ChangeSet::write_step(Writer writer, CmdType operation, const RowCodec &codec, Columns assigned,
                           FunctionRef<const PackedRow *()> next) {
    const PackedRow *first = next();
    if (!first)
        return;
    const bool has_new_row = &codec != &removal_codec_ && &codec != &end_codec_;
    const auto next_change = [&] {
        CHECK_FOR_INTERRUPTS();
        const PackedRow *change = first ? std::exchange(first, nullptr) : next();
        if (change && report_ && !has_new_row && change->trailer<uint64>()[0] != silent)
            scratch_.use(
                [&] { report_->add(options_.run, action_of(*change), &old_row(change->handle()), nullptr, {}); });
        return change;
    };
    const auto written = [&](const PackedRow &change, const Row &stored) { report_written(change, stored); };
    WriteStep step = {operation, codec, assigned, next_change, {}};
    if (report_ && has_new_row)
        step.written = written;
    writer(step);
}

const Row &ChangeSet::old_row(Handle handle) {
    const Row &stored = target_.fetch(handle);
    old_row_.copy(table_.data_columns, stored);
    old_row_.copy(table_.layout.all_columns(), stored);
    virtual_columns_->compute(old_row_);
    return old_row_;
}

void ChangeSet::report_written(const PackedRow &change, const Row &stored) {
    const Action action = action_of(change);
    const Row *old = nullptr;
    if (change.trailer<uint64>()[0] & replaces_previous_insert) {
        data_codec_->unpack(previous_insert_.at(0), old_row_);
        old = &old_row_;
    } else if (action != Action::inserted) {
        old = &old_row(change.handle());
    }
    report_->add(options_.run, action, old, &stored, options_.provided);
    if (change.trailer<uint64>()[0] & expires_at_once)
        report_->add(options_.run, Action::expired, &stored, nullptr, {});
    if (data_codec_) {
        previous_insert_.clear();
        data_codec_->pack(stored, previous_insert_);
    }
}

void ChangeSet::explaining_errors(Work body) const {
    with_reworded_error(body, [&](ErrorData &error) {
        if (error.sqlerrcode == ERRCODE_GENERATED_ALWAYS)
            error.hint = pstrdup("Leave the column out of the source, or make it GENERATED BY DEFAULT.");
        blame_concurrent_insert(error);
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
