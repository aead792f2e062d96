#include "store/finder.h"

#include "store/companion_rows.h"

namespace mh {

Finder::Finder(Target &target, const RowCodec &stored_codec)
    : target_(target),
      table_(target.table),
      codec_(stored_codec),
      position_codec_(table_.shape, table_.position_columns, Toast::keep) {}

void Finder::add_key(const Row &row) {
    found_.push(0);
    add_event(row);
}

void Finder::add_event(const Row &row) {
    probes_.push({positions_.size(), keys() - 1});
    position_codec_.pack(row, positions_);
}

void Finder::clear() {
    positions_.clear();
    probes_.clear();
    rows_.clear();
    all_found_.clear();
    found_.clear();
}

void Finder::search(Search how, FunctionRef<bool(size_t)> wanted, Seen seen) {
    Array<size_t> chosen;
    Array<const PackedRow *> positions;
    for (size_t probe = 0; probe < probes_.size(); ++probe) {
        if (!wanted(probe))
            continue;
        chosen.push(probe);
        positions.push(&positions_.at(probes_[probe].offset));
    }
    if (chosen.empty() || (how.among == Search::companion && !has_pages(table_, how.which)))
        return;
    const Array<int> of_companion =
        how.among == Search::companion ? companion_columns(table_, how.which) : Array<int>();
    how.columns = how.among == Search::companion ? of_companion : codec_.columns();
    look_up(target_, how, position_codec_, positions, [&](size_t index, const FoundRow &found) {
        size_t &last = found_[probes_[chosen[index]].key];
        all_found_.push({rows_.size(), last});
        last = all_found_.size();
        Marks marks;
        marks.set(Mark::remembered, how.among == Search::companion);
        marks.set(Mark::is_delete, how.among == Search::companion && how.which == deletes_companion);
        marks.set(Mark::has_skips, found.skipped.has_value());
        codec_.pack(found.row, rows_, how.among == Search::companion ? found.run : tag_of(found.handle), marks,
                    found.skipped ? std::as_bytes(read_skips(table_, *found.skipped).words) : Bytes());
        if (seen)
            seen(chosen[index], found.row);
    });
}

// By each key's first probe.
void Finder::search_keys(const Search &how, Wanted wanted, Seen seen) {
    search(
        how,
        [&](size_t probe) {
            return (probe == 0 || probes_[probe - 1].key != probes_[probe].key) && wanted(probes_[probe].key);
        },
        seen);
}

Search Finder::nearest(Search how, const char *comparison) const {
    how.order_comparison = comparison;
    const char *direction = comparison[0] == '<' ? "DESC" : "ASC";
    how.first_by = join(table_.order.columns(), ", ",
                        [&](int column) { return psprintf("%s %s", table_.shape.quoted(column), direction); });
    return how;
}

void Finder::find_current(Wanted wanted) { search_keys({Search::current_rows}, wanted); }

void Finder::find_all(Wanted wanted) { search_keys({Search::versions}, wanted); }

// An index has NULL as the greatest value, and here it is the least; so those rows are searched apart.
void Finder::search_greatest(Search how, int column, bool may_be_null, Wanted wanted) {
    const char *name = table_.shape.quoted(column);
    const auto is_left = [&](size_t key) { return wanted(key) && !has_found(key, how.among == Search::companion); };
    how.first_by = psprintf("%s DESC", name);
    how.with_ties = true;
    // IS NULL would look inside a composite.
    how.condition = psprintf("%s IS DISTINCT FROM NULL", name);
    search_keys(how, is_left);
    if (!may_be_null)
        return;
    how.condition = psprintf("%s IS NOT DISTINCT FROM NULL", name);
    search_keys(how, is_left);
}

void Finder::find_last_deletes(Wanted wanted) {
    search_greatest({Search::companion, deletes_companion}, table_.order.columns()[0],
                    !table_.requires_order() || table_.inferred.exists(), wanted);
}

// By the first column that Timeline::sort() goes by.
void Finder::find_last(Wanted wanted) {
    const Array<int> stamps =
        table_.layout.columns({valid_from_stamp, valid_to_stamp, version_stamp, run_stamp, closed_run_stamp});
    const int first = concatenated({stamps, table_.order.columns()})[0];
    search_greatest({Search::versions}, first, !table_.shape.holds_no_null(first), wanted);
}

// Most events fall inside the version before them, which then says all there is to know: one probe.
void Finder::find_next_to_events() {
    const auto covered = make_zeroed<bool>(probes_.size());
    const auto is_uncovered = [&](size_t probe) { return !covered[probe]; };
    if (table_.partitioned || RelationGetNumberOfBlocks(target_.relation) > 0) {
        const Row event = table_.shape.new_row();
        search(nearest({Search::versions}, "<="), is_uncovered, [&](size_t probe, const Row &version) {
            position_codec_.unpack(positions_.at(probes_[probe].offset), event);
            covered[probe] = table_.layout.period.of(version).end > table_.event_moment(event) ||
                             table_.order.compare(version, event) == 0;
        });
        search(nearest({Search::versions}, ">"), is_uncovered);
    }
    for (const char *comparison : {"<=", ">"})
        search(nearest({Search::companion, deletes_companion}, comparison), is_uncovered);
}

void Finder::find_from_first_events(bool with_earlier_events) {
    const auto is_open = make_zeroed<bool>(keys());
    const auto starts = make_zeroed<std::optional<size_t>>(keys());
    // Apart from positions_, which must not move while a search reads it.
    RowBlock start_positions;
    const auto every = [](size_t) { return true; };
    const auto has_ended = [&](size_t key) { return !is_open[key]; };
    const auto from = [](Search how, const char *comparison) {
        how.order_comparison = comparison;
        return how;
    };
    search_keys(nearest({Search::versions}, "<="), every, [&](size_t probe, const Row &version) {
        const size_t key = probes_[probe].key;
        is_open[key] = table_.layout.period.of(version).end == never;
        starts[key] = start_positions.size();
        position_codec_.pack(version, start_positions);
    });
    search_keys(from({Search::versions}, ">"), has_ended);
    search_keys(nearest({Search::companion, deletes_companion}, "<="), has_ended);
    search_keys(from({Search::companion, deletes_companion}, ">"), has_ended);
    if (with_earlier_events) {
        search_keys(from({Search::companion, events_companion}, "<"), [&](size_t key) { return !starts[key]; });
        const size_t first = positions_.size();
        for (const PackedRow &position : start_positions)
            positions_.add(position);
        for (Probe &probe : probes_)
            if (const std::optional<size_t> start = starts[probe.key])
                probe.offset = first + *start;
    }
    start_positions.release();
    search_keys(from({Search::companion, events_companion}, ">="), every);
}

bool Finder::has_found(size_t key, bool remembered) const {
    for (size_t number = found_[key]; number > 0; number = all_found_[number - 1].previous)
        if (rows_.at(all_found_[number - 1].offset).marks.has(Mark::remembered) == remembered)
            return true;
    return false;
}

Array<Claim> Finder::fill(size_t key, Timeline &timeline) const {
    Array<Claim> remembered;
    Array<const PackedRow *> versions;
    for (size_t number = found_[key]; number > 0; number = all_found_[number - 1].previous) {
        const PackedRow &row = rows_.at(all_found_[number - 1].offset);
        if (row.marks.has(Mark::remembered))
            remembered.push(Claim::of(codec_, row));
        else
            versions.push(&row);
    }
    // Several events can have found the same one.
    std::ranges::sort(versions, {}, &PackedRow::tag);
    for (size_t index = 0; index < versions.size(); ++index)
        if (index == 0 || versions[index]->tag != versions[index - 1]->tag)
            timeline.add_stored(codec_.unpacked(*versions[index]), versions[index]->handle());
    return remembered;
}

}  // namespace mh
