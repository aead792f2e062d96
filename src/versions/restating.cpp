#include "versions/restating.h"

namespace mh {

void Restating::apply(std::span<const Claim> claims) {
    if (!claims.empty()) {
        claim_ = terms_.combine(claims, [](const Claim &) { return true; }, follows_delete_);
        only_adds_ = terms_.keys == Keys::only_new || terms_.is_placeholder(*claim_);
        overwrite_all_versions();
    }
    Moment covered = run_.period.start;
    if (timeline_.versions().empty() && is_late_snapshot_)
        covered = std::min(covered, run_.first_start);
    for (Version *version : timeline_.versions()) {
        const Span &span = version->stamps.span;
        if (version->stamps.tombstone || span.empty())
            continue;
        fill_gap({covered, std::min(span.start, run_.period.end)});
        covered = std::max(covered, span.end);
        cut(*version);
    }
    fill_gap({covered, run_.period.end});

    if (!is_changed_) {
        if (claim_)
            run_.count(Action::unchanged);
        return;
    }
    run_.rows_missing += !claim_;
    run_.logged.rewrote = true;
    join_neighbours();
    if (table_.layout.tombstone.exists())
        place_tombstones();
    commit();
}

// They have no past, so the latest word on them counts: the claim's, unless a version follows the period.
void Restating::overwrite_all_versions() {
    const Columns columns = table_.registration.overwrite_all;
    const Version *last = nullptr;
    for (const Version *version : timeline_.versions())
        if (!version->stamps.tombstone)
            last = version;
    if (columns.empty() || !last || claim_->is_delete)
        return;
    const bool is_latest = last->stamps.span.end <= run_.period.end && !only_adds_ &&
                           (terms_.keys == Keys::all || last->stamps.span.overlaps(run_.period));
    for (const int column : columns)
        if (!is_latest || !contains(terms_.provided, column) || terms_.is_skipped(*claim_, column))
            claim_->row.copy(column, last->row, column);
    for (Version *version : timeline_.versions())
        if (is_latest && timeline_.revalue(*version, claim_->row, columns, run_))
            is_changed_ = true;
}

// Those of `columns` in which a difference makes a version.
Array<int> Restating::deciding(Columns columns) const {
    return columns_where(columns, [&](int column) {
        return terms_.is_tracked(column) && !(is_late_snapshot_ && contains(table_.registration.overwrite, column));
    });
}

void Restating::cut(Version &version) {
    const Span span = version.stamps.span;
    const Span inside = span & run_.period;
    dealt_with_.push(&version);
    if (!inside.empty() && !first_inside_)
        first_inside_ = &version;
    if (inside.empty() || (claim_ ? only_adds_ : !version.marks.has(Mark::in_scope)))
        return pieces_.push({span, version.row, &version});

    std::optional<Row> row;
    bool is_in_place = false;
    if (claim_ && !claim_->is_delete) {
        row = terms_.resolve(*claim_, follows_delete_ ? nullptr : &version.row);
        row->copy(terms_.carried, version.row);
        Array<int> changed = terms_.differing(terms_.provided, *row, version.row);
        const bool was_placeholder = table_.inferred.is_set(version.row);
        if (!was_placeholder)
            changed = without(changed, std::array{table_.inferred.column()});
        is_in_place = was_placeholder ? is_late_snapshot_ : deciding(changed).empty();
        // A later snapshot has had the last word on the values that are overwritten.
        if (!terms_.any_tracked(changed) || (is_in_place && !was_placeholder && span.end > run_.period.end))
            return pieces_.push({span, version.row, &version});
    }
    is_changed_ = true;
    if (!first_changed_)
        first_changed_ = &version;
    if (is_in_place)
        return pieces_.push({span, *row, &version, true});

    const Span before = {span.start, inside.start};
    const Span after = {inside.end, span.end};
    if (!before.empty())
        pieces_.push({before, version.row, &version});
    if (row && span != inside)
        terms_.renew_skipped_surrogates(*claim_, *row);
    if (row)
        pieces_.push({inside, *row, span == inside ? &version : nullptr, true});
    if (!after.empty())
        pieces_.push({after, version.row, before.empty() ? &version : nullptr});
}

void Restating::fill_gap(const Span &gap) {
    if (gap.empty() || !claim_ || claim_->is_delete || terms_.keys == Keys::only_known)
        return;
    const Row row = terms_.resolve(*claim_, nullptr);
    terms_.fill_carried(row);
    if (!timeline_.versions().empty())
        row.copy(table_.registration.overwrite_all, claim_->row);
    pieces_.push({gap, row, nullptr, true});
    is_changed_ = true;
}

void Restating::join_neighbours() {
    const Array<int> compared = deciding(terms_.written);
    Array<Piece> joined;
    for (const Piece &piece : pieces_) {
        Piece *previous = joined.empty() ? nullptr : &joined.back();
        // Facts may point at either row.
        const bool both_are_needed = previous && previous->heir && piece.heir && !table_.surrogate_columns.empty();
        if (!previous || both_are_needed || previous->span.end != piece.span.start ||
            !(previous->is_changed || piece.is_changed) || piece.span.start > run_.period.end ||
            !terms_.differing(compared, previous->row, piece.row).empty()) {
            joined.push(piece);
            continue;
        }
        previous->span.end = piece.span.end;
        previous->heir = previous->heir ? previous->heir : piece.heir;
        previous->is_changed = true;
        previous->row = table_.shape.copy_of(previous->row);
        previous->row.copy(table_.registration.overwrite, piece.row);
    }
    pieces_ = joined;
}

// Each gap that touches the period gets one, with the values of the version before it.
void Restating::place_tombstones() {
    const auto touches = [&](const Span &span) {
        return !span.empty() && span.start <= run_.period.end && span.end >= run_.period.start;
    };
    const size_t live = pieces_.size();
    const auto start_of = [&](size_t index) { return index < live ? pieces_[index].span.start : never; };
    // A gap can hold several, with empty versions between them.
    Span reach = run_.period;
    for (size_t index = 0; index < live; ++index)
        if (const Span gap = {pieces_[index].span.end, start_of(index + 1)}; touches(gap))
            reach = {std::min(reach.start, gap.start), std::max(reach.end, gap.end)};

    Array<Version *> spare;
    bool follows_live = false;
    for (Version *version : timeline_.versions()) {
        const Span &span = version->stamps.span;
        follows_live |= !version->stamps.tombstone && !span.empty();
        if (!version->stamps.tombstone || !(touches(span) || span.overlaps(reach)))
            continue;
        dealt_with_.push(version);
        // What it followed was empty, or has been pruned.
        if (!follows_live && span.start < start_of(0))
            pieces_.push({span & Span{DT_NOBEGIN, start_of(0)}, version->row, version, false, true});
        else
            spare.push(version);
    }

    size_t next_spare = 0;
    for (size_t index = 0; index < live; ++index) {
        const Span gap = {pieces_[index].span.end, start_of(index + 1)};
        if (!touches(gap))
            continue;
        while (next_spare < spare.size() && spare[next_spare]->stamps.span.end <= gap.start)
            ++next_spare;
        const bool reuses = next_spare < spare.size() && spare[next_spare]->stamps.span.overlaps(gap);
        pieces_.push({gap, pieces_[index].row, reuses ? spare[next_spare++] : nullptr, true, true});
    }
}

// Versions are ordered by their starts, so one of no length must not be left in the middle of another.
void Restating::move_empty_versions() {
    std::ranges::sort(pieces_, {}, [](const Piece &piece) { return std::pair(piece.span.start, piece.span.end); });
    for (Version *version : timeline_.versions()) {
        const Span span = version->stamps.span;
        if (version->removed || !span.empty())
            continue;
        const Piece *next =
            std::ranges::partition_point(pieces_, [&](const Piece &piece) { return piece.span.start < span.start; });
        if (next != pieces_.begin() && span.start < next[-1].span.end)
            timeline_.move(*version, {next[-1].span.start, next[-1].span.start}, run_);
    }
}

void Restating::commit() {
    for (Version *version : dealt_with_)
        version->removed = true;
    const Array<int> copied_by_tombstones = without(terms_.written, table_.surrogate_columns);
    Version *shown = nullptr;
    bool shown_is_changed = false;
    for (const Piece &piece : pieces_) {
        Version *version = piece.heir;
        if (!version) {
            // What is split off an unchanged version needs its own unique values, even if the source brings them.
            version = piece.is_tombstone
                          ? &timeline_.open_tombstone(piece.row, piece.span, run_)
                          : &timeline_.open(piece.is_changed ? piece.row
                                                             : terms_.with_fresh_surrogates(
                                                                   piece.row, table_.indexes.colliding_columns),
                                            true, piece.span, run_);
        } else {
            version->removed = false;
            timeline_.move(*version, piece.span, run_);
            if (piece.is_changed)
                timeline_.revalue(*version, piece.row, piece.is_tombstone ? copied_by_tombstones : terms_.written,
                                  run_);
        }
        if (!piece.is_tombstone && piece.span.overlaps(run_.period) && !shown_is_changed &&
            (piece.is_changed || !shown)) {
            shown = version;
            shown_is_changed = piece.is_changed;
        }
    }
    for (Version *version : dealt_with_)
        if (version->removed)
            timeline_.remove(*version, &run_);
    move_empty_versions();
    timeline_.renumber(run_);

    Version *old = first_changed_ ? first_changed_ : first_inside_;
    Assert(shown || old);
    if (shown)
        timeline_.note(run_, old ? Action::updated : Action::inserted, *shown, old);
    else if (old)
        timeline_.note_end(run_, Action::expired, *old);
}

}  // namespace mh
