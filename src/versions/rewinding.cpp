#include "versions/rewinding.h"

namespace mh {
namespace {

// Fresh values tell versions apart only if they are unique: a regenerated column can have one value in all.
bool is_same_version(const Table &table, const Version &version, const Row &kept) {
    const Columns fresh = table.surrogate_columns;
    const auto is_unique = [&](int column) { return contains(table.indexes.colliding_columns, column); };
    return std::ranges::all_of(fresh, [&](int column) { return table.content.same(column, version.stored, kept); }) &&
           (std::ranges::any_of(fresh, is_unique) || version.found.span.start == table.layout.period.of(kept).start);
}

void check_no_overlap(const Table &table, Timeline &timeline, int64 run) {
    const bool has_periods = table.layout.period.has_start() && table.layout.period.has_end();
    const auto came_back = [](const Version &version) {
        return version.restored || version.stamps.current != version.found.current;
    };
    timeline.sort();
    const Version *furthest = nullptr;
    for (const Version *version : timeline.versions()) {
        const Stamps &stamps = version->stamps;
        if (version->removed || (has_periods ? stamps.span.empty() : !stamps.current))
            continue;
        if (furthest && (came_back(*version) || came_back(*furthest)) &&
            (!has_periods || stamps.span.overlaps(furthest->stamps.span)))
            ereport(
                ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("cannot undo run " INT64_FORMAT " of table \"%s\"", run + 1, table.name),
                errdetail("Versions of key %s would overlap.", table.show_key(version->row)),
                errhint("They were changed by hand. merge_history.verify() lists run ids that contradict each other."));
        if (!furthest || stamps.span.end >= furthest->stamps.span.end)
            furthest = version;
    }
}

}  // namespace

std::optional<Stamps> stamps_after(int64 run, Stamps stamps) {
    if (stamps.run > run)
        return std::nullopt;
    if (stamps.closed_run > run) {
        stamps.current = true;
        stamps.span.end = never;
        stamps.closed_run = 0;
    }
    return stamps;
}

bool is_cut_from(const Table &table, const Row &earlier, const Row &later) {
    return table.kind == Kind::events && table.order.compare(earlier, later) == 0;
}

void rewind(const Table &table, Timeline &timeline, std::span<const Row> kept, int64 run) {
    Array<Version *> too_new;
    for (Version *version : timeline.versions()) {
        std::optional<Stamps> stamps = stamps_after(run, version->stamps);
        const auto is_before = [&](const Row &left, const Row &right) { return table.order.compare(left, right) < 0; };
        if (const auto same = std::ranges::lower_bound(kept, version->row, is_before);
            same != kept.end() && is_cut_from(table, *same, version->row))
            stamps.reset();
        version->stamps = stamps.value_or(version->stamps);
        version->removed = !stamps;
        if (!stamps)
            too_new.push(version);
    }

    // Facts may point at a rewritten version, so it changes back in place. Both lists are mostly in the same order.
    size_t next = 0;
    for (const Row &row : kept) {
        CHECK_FOR_INTERRUPTS();
        const std::optional<Stamps> stamps = stamps_after(run, table.layout.read(row));
        if (!stamps || (&row != kept.data() && is_cut_from(table, *(&row - 1), row)))
            continue;
        Version *same = nullptr;
        for (size_t tried = 0; !same && tried < too_new.size(); ++tried, next = (next + 1) % too_new.size())
            if (too_new[next]->removed && is_same_version(table, *too_new[next], row))
                same = too_new[next];
        if (!same) {
            timeline.restore(row, *stamps);
            continue;
        }
        timeline.overwrite(*same, row, without(table.stored_columns, table.layout.all_columns()));
        same->row.copy(table.layout.all_columns(), row);
        same->restored = table.layout.read(row);
        same->stamps = *stamps;
        same->removed = false;
    }
    check_no_overlap(table, timeline, run);
}

}  // namespace mh
