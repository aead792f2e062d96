#include "commands/run/job.h"

namespace mh {

Job::Job(const Table &described, const RunArguments &given, Source &opened, const ColumnPlan &planned,
         const ResultSet *results)
    : table(described),
      arguments(given),
      source(opened),
      plan(planned),
      packer(table.shape, source.descriptor(), plan.packing),
      stored_codec(table.shape,
                   table.keeps_history() || results ? table.stored_columns
                                                    : concatenated({table.position_columns, plan.provided}),
                   Toast::keep),
      terms(table, arguments.dry_run),
      report(results ? make<Report>(table, *results) : nullptr) {
    terms.provided = plan.provided;
    if (table.keeps_history())
        terms.carried = without(plan.absent, table.fresh_columns);
    terms.written = concatenated({terms.provided, terms.carried});
    terms.keys = arguments.keys;
    if (arguments.skip_nulls)
        terms.skipped_if_null = without(plan.in_source, table.key.columns());
    terms.fills_added_columns = arguments.extra_columns == ExtraColumns::add;
    terms.has_sequences = table.kind == Kind::events;
}

bool Job::needs_source_order() const {
    const bool updates_in_place = !table.keeps_history() || !table.registration.overwrite.empty();
    return arguments.duplicates == Duplicates::last ||
           (updates_in_place && std::ranges::any_of(table.indexes.colliding_columns,
                                                    [&](int column) { return contains(plan.provided, column); }));
}

void Job::read_source(Target &target, BlockHandler handle) {
    // Workers deliver rows in no order, and meanwhile the scope and the policies would run in parallel mode.
    const bool in_parallel = !needs_source_order() && !arguments.scope && !target.relation->rd_rel->relrowsecurity;
    Progress &progress = target.progress;
    progress.enter(Phase::reading);
    uint64 place = 0;
    const bool shared = source.read(packer, in_parallel, [&](PackedRows rows) {
        for (PackedRow &row : rows) {
            progress.count_read();
            if (!arguments.snapshot_column)
                row.tag = ++place;
        }
        handle(rows);
    });
    progress.read_in_parallel = shared;
    require_same_columns(table.oid, table.shape);
}

void Job::change(Target &target, FunctionRef<void(ChangeSet &)> decide) const {
    const auto tell = [&](int64 run, Action action, const Row *old_row, const Row *new_row, bool new_row_is_stored) {
        report->add_unfinished(run, action, old_row, new_row, new_row_is_stored, terms.provided);
    };
    const Array<int> inserted = concatenated({terms.provided, table.lent_columns});
    ChangeSet changes(target, {stored_codec, inserted, terms.carried, report ? Reporter(tell) : Reporter(),
                               arguments.dry_run, terms.has_sequences});
    decide(changes);
    changes.write();
}

Array<Claim> Job::claims_of(PackedRows rows) const {
    Array<Claim> claims;
    for (const PackedRow &row : rows)
        claims.push(Claim::of(source_codec(), row));
    return claims;
}

}  // namespace mh
