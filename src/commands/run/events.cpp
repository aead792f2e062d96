#include "commands/run/events.h"

#include "commands/run/timeline.h"
#include "store/companion.h"
#include "store/lookup.h"

namespace mh {
namespace {

size_t position_width(const Table &table) { return table.key.columns().size() + table.order.columns().size(); }

bool has_pages(Oid table) {
    Relation relation = table_open(table, NoLock);
    const bool has = RelationGetNumberOfBlocks(relation) > 0;
    table_close(relation, NoLock);
    return has;
}

}  // namespace

Events::Events(RunState &run)
    : run_(run),
      table_(run.table),
      events_(table_.shape, run.source_codec, position_width(table_), budget::source_rows.bytes()),
      neighbours_(table_.shape, run.stored_codec, position_width(table_), budget::stored_rows.bytes()),
      position_(table_.shape.new_row()) {}

void Events::add(PackedRows rows) {
    for (const PackedRow &row : rows) {
        run_.source_codec.unpack_first(position_width(table_), row, position_);
        check_event(position_, row.marks);
        events_.add(row);
    }
}

void Events::check_event(const Row &row, Marks marks) const {
    if (!(marks.has(Mark::is_delete)) && !run_.columns.carried.empty())
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("source lacks column \"%s\" of event-time table \"%s\"", table_.shape.name(run_.columns.carried[0]),
                   table_.name),
            errdetail("Keeping the stored value would make the history depend on the order in which events arrive."),
            errhint("Send whole rows, with NULL or a constant where the feed has no value; or list the column in "
                    "regenerate."));
    const Moment moment = table_.event_moment(row);
    if (TIMESTAMP_NOT_FINITE(moment) || moment >= table_.layout.open_end())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("time of an event must be finite and before the table's open end"),
                errdetail("Key %s has %s.", table_.show_key(row), table_.shape.show(table_.order.columns(), row)),
                errhint("Correct the value, or leave the row out of the source."));
}

void Events::splice() {
    Progress &progress = run_.target.progress;
    progress.enter(Phase::matching);
    has_versions_ = table_.partitioned || has_pages(table_.oid);
    has_deletes_ = has_pages(table_.registration.companion);

    RowSpool sorted(budget::batch.bytes());
    RowBlock batch;
    const Scratch scratch;
    for (bool more = true; more;) {
        const PackedRow *event = events_.next();
        more = event != nullptr;
        if (more)
            sorted.add(batch.add(*event));
        if (more && !is_full_batch(batch))
            continue;
        scratch.use([&] { find_neighbours(batch); });
        batch.clear();
    }
    walk_timeline(run_, sorted, neighbours_);
    progress.spilled |= events_.spilled() || sorted.spilled() || neighbours_.spilled();
}

// Most events fall inside the version before them, which then says all there is to know: one probe. Only the others
// need the version after them and the deletes on both sides.
void Events::find_neighbours(const RowBlock &batch) {
    const auto ordered = [&](const char *direction) {
        return join(table_.order.columns(), ", ",
                    [&](int column) { return psprintf("%s %s", table_.shape.quoted(column), direction); });
    };
    const Columns columns = run_.stored_codec.columns();
    const Row event = table_.shape.new_row();
    Array<const PackedRow *> events;
    for (const PackedRow &row : batch)
        events.push(&row);

    enum Before : uint8 { nothing, ended_version, covering_version };
    const auto before = make_zeroed<Before>(events.size());
    if (has_versions_)
        look_up(run_.target, {Search::versions, columns, "<=", ordered("DESC")}, run_.source_codec, events,
                [&](size_t index, const Row &version, Handle handle) {
                    run_.source_codec.unpack_first(position_width(table_), *events[index], event);
                    const bool covers = table_.layout.end_of(version) > table_.event_moment(event) ||
                                        table_.order.compare(version, event) == 0;
                    before[index] = covers ? covering_version : ended_version;
                    neighbours_.add(version, tag_of(handle));
                });

    Array<const PackedRow *> uncovered;
    for (size_t index = 0; index < events.size(); ++index) {
        if (before[index] != covering_version)
            uncovered.push(events[index]);
        if (before[index] != nothing)
            continue;
        run_.source_codec.unpack_first(position_width(table_), *events[index], event);
        check_not_pruned(event);
    }
    if (has_versions_)
        look_up(run_.target, {Search::versions, columns, ">", ordered("ASC")}, run_.source_codec, uncovered,
                [&](size_t, const Row &version, Handle handle) { neighbours_.add(version, tag_of(handle)); });
    if (!has_deletes_)
        return;
    const Array<int> delete_columns = companion_columns(table_);
    for (const auto &[comparison, direction] : {std::pair("<=", "DESC"), std::pair(">", "ASC")})
        look_up(run_.target, {Search::remembered_deletes, delete_columns, comparison, ordered(direction)},
                run_.source_codec, uncovered,
                [&](size_t, const Row &row, Handle) { neighbours_.add(row, 0, Mark::is_delete); });
}

// What ended such an event may be gone, so it could come back to life.
void Events::check_not_pruned(const Row &event) const {
    const Moment pruned_end = table_.registration.pruned_end;
    if (table_.event_moment(event) > pruned_end)
        return;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("event falls in the pruned history of table \"%s\"", table_.name),
            errdetail("Key %s has %s, and history up to %s was pruned.", table_.show_key(event),
                      table_.shape.show(table_.order.columns(), event), table_.layout.period().show(pruned_end)),
            errhint("Leave events of that time or earlier out of the source."));
}

}  // namespace mh
