#include "versions/rewinding.h"

namespace mh {
namespace {

// The versions that go, among which a kept row may find the one that it was rewritten into.
class LeavingVersions {
public:
    LeavingVersions(const Table &table, const Timeline &timeline) : table_(table) {
        const auto is_unique = [&](int column) { return contains(table.indexes.colliding_columns, column); };
        if (std::ranges::any_of(table.surrogate_columns, is_unique))
            hash_ = make<RowHash>(table.shape, table.surrogate_columns);
        for (Version *version : timeline.versions())
            if (version->removed)
                entries_.push({identity_of(version->stored), true, entries_.size(), version});
        std::ranges::sort(entries_, {}, [](const Entry &entry) { return std::pair(entry.identity, entry.place); });
    }

    Version *take(const Row &kept) {
        const std::span<Entry> left =
            std::ranges::equal_range(entries_, std::pair(identity_of(kept), true), {}, &Entry::rank);
        const auto found = std::ranges::find_if(left, [&](const Entry &entry) {
            CHECK_FOR_INTERRUPTS();
            const auto is_same = [&](int column) { return table_.content.same(column, entry.version->stored, kept); };
            return std::ranges::all_of(table_.surrogate_columns, is_same);
        });
        if (found == left.end())
            return nullptr;
        std::swap(*found, left.front());
        left.front().is_left = false;
        return left.front().version;
    }

private:
    struct Entry {
        std::pair<int64, bool> rank() const { return {identity, is_left}; }

        int64 identity;
        bool is_left;
        size_t place;  // in the timeline
        Version *version;
    };

    // Fresh values tell versions apart only if they are unique: a regenerated column can have one value in all.
    int64 identity_of(const Row &row) const { return hash_ ? (*hash_)(row) : table_.layout.period.of(row).start; }

    const Table &table_;
    const RowHash *hash_ = nullptr;
    Array<Entry> entries_;
};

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
    for (Version *version : timeline.versions()) {
        std::optional<Stamps> stamps = stamps_after(run, version->stamps);
        const auto is_before = [&](const Row &left, const Row &right) { return table.order.compare(left, right) < 0; };
        if (const auto same = std::ranges::lower_bound(kept, version->row, is_before);
            same != kept.end() && is_cut_from(table, *same, version->row))
            stamps.reset();
        version->stamps = stamps.value_or(version->stamps);
        version->removed = !stamps;
    }

    // Facts may point at a rewritten version, so it changes back in place.
    LeavingVersions leaving(table, timeline);
    for (const Row &row : kept) {
        CHECK_FOR_INTERRUPTS();
        const std::optional<Stamps> stamps = stamps_after(run, table.layout.read(row));
        if (!stamps || (&row != kept.data() && is_cut_from(table, *(&row - 1), row)))
            continue;
        Version *same = leaving.take(row);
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
