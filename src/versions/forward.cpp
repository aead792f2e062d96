#include "versions/forward.h"

#include "read/converter.h"

namespace mh {

bool Forward::needs_last_version(const Table &table, Moment now) {
    const Registration &registration = table.registration;
    return table.keeps_history() &&
           (table.layout.has(version_stamp) || registration.first_valid_from || table.has_order() ||
            registration.dated_by != no_column || now < registration.found_end);
}

bool Forward::may_precede_a_correction(const Table &table, Moment now) {
    return table.registration.rewritten_run > 0 && now < table.registration.found_end &&
           table.layout.period.has_start() && table.layout.period.has_end();
}

Version *Forward::live_version() const {
    Version *last = timeline_.last();
    return last && last->stamps.is_live() ? last : nullptr;
}

Action Forward::apply(std::span<const Claim> claims) {
    if (claims.back().is_delete)
        return apply_delete(claims.back());
    bool follows_delete = false;
    const Claim claim =
        terms_.combine(claims, [&](const Claim &earlier) { return would_apply(earlier); }, follows_delete);
    const bool is_placeholder = terms_.is_placeholder(claim);
    const int order_column = table_.registration.order_column;
    if (table_.inferred.exists() && !is_placeholder && table_.requires_order() && claim.row.nulls[order_column])
        raise_null_order("order_column", table_.shape.name(order_column), table_.show_key(claim.row));

    Version *current = live_version();
    if (current ? terms_.keys == Keys::only_new || is_placeholder : terms_.keys == Keys::only_known)
        return run_.count(Action::unchanged);
    return current ? change(claim, *current, follows_delete) : add(claim, is_placeholder);
}

bool Forward::would_apply(const Claim &claim) const {
    const Version *last = timeline_.last();
    const int age = last && table_.has_order() ? table_.order.compare(claim.row, last->row) : 1;
    return (age > 0 || (age == 0 && (claim.is_delete || !last->stamps.is_live()))) &&
           !timeline_.is_deleted_since(claim.row);
}

Action Forward::apply_delete(const Claim &claim) {
    const Version *last = timeline_.last();
    Version *current = live_version();
    if (terms_.keys == Keys::only_new || (!current && terms_.keys == Keys::only_known))
        return run_.count(Action::unchanged);
    if (last && table_.order.compare(claim.row, last->row) < 0)
        return run_.count(Action::stale);
    if (table_.has_order() && !timeline_.is_deleted_since(claim.row))
        timeline_.remember_delete(claim.row, run_, current != nullptr);
    if (!current)
        return run_.count(Action::unchanged);
    // A row that is flagged as deleted often keeps the time of its last change.
    const Moment dated = time_of(claim.row);
    return retire(*current, dated > current->stamps.span.start ? dated : run_.period.start);
}

void Forward::expire_missing() {
    Version *current = live_version();
    if (!current || table_.inferred.is_set(current->row))
        return;
    ++run_.rows_missing;
    retire(*current, run_.period.start);
}

Action Forward::retire(Version &current, Moment end) {
    if (!table_.keeps_history()) {
        timeline_.remove(current, nullptr);
        return timeline_.note_end(run_, Action::deleted, current);
    }
    end = not_before(end, current.stamps.span.start, current, "start of the current");
    timeline_.close(current, end, run_);
    const Action action = timeline_.note_end(run_, Action::expired, current);
    if (table_.layout.tombstone.exists())
        timeline_.open_tombstone(current.row, {end, never}, run_);
    return action;
}

Action Forward::add(const Claim &claim, bool is_placeholder) {
    Version *last = timeline_.last();
    if (!is_placeholder &&
        ((last && table_.order.compare(claim.row, last->row) < 0) || timeline_.is_deleted_since(claim.row)))
        return run_.count(Action::stale);

    const Row row = terms_.resolve(claim, nullptr);
    Moment start = time_of(claim.row);
    if (!last) {
        start = table_.registration.first_valid_from ? std::min(start, run_.first_start) : start;
    } else if (last->stamps.current) {
        start = not_before(start, last->stamps.span.start, *last, "start of the current");
        timeline_.close(*last, start, run_);
    } else if (last->stamps.span.end != never && table_.layout.period.has_end()) {
        start = not_before(start, last->stamps.span.end, *last, "end of the last");
    }
    // All versions have the same value in these: the claim's, if it has a real one.
    const Columns shared = last ? table_.registration.overwrite_all : Columns();
    if (last && !shared.empty()) {
        terms_.fill_carried(row);
        const Array<int> given = columns_where(shared, [&](int column) {
            return !is_placeholder && contains(terms_.provided, column) && !terms_.is_skipped(claim, column);
        });
        row.copy(without(shared, given), last->row);
        overwrite_all_versions(row, given);
    }
    return timeline_.note(run_, Action::inserted, timeline_.open(row, !shared.empty(), {start, never}, run_), nullptr);
}

Action Forward::change(const Claim &claim, Version &current, bool follows_delete) {
    const Registration &registration = table_.registration;
    const Row row = terms_.resolve(claim, follows_delete ? nullptr : &current.row);
    if (follows_delete) {
        row.copy(terms_.carried, current.row);
        row.copy(
            columns_where(registration.overwrite_all, [&](int column) { return terms_.is_skipped(claim, column); }),
            current.row);
    }
    Array<int> changed;
    for (const int column : terms_.provided) {
        if (table_.content.same(column, row, current.row))
            row.copy(column, current.row, column);  // already toasted, and spelled as stored
        else if (column != table_.inferred.column() || table_.inferred.is_set(current.row))
            changed.push(column);
    }
    if (table_.inferred.is_set(current.row))
        return overwrite(claim, current, row, changed);

    const int age = table_.has_order() && !changed.empty() ? table_.order.compare(row, current.row) : 1;
    if (age == 0)
        if (const Array<int> added = terms_.to_fill_in(changed, current.row); !added.empty())
            return overwrite(claim, current, row, added);
    if (may_precede_a_correction(table_, run_.period.start))
        not_before(run_.period.start, current.stamps.span.start, current, "start of the current");
    if (!terms_.any_tracked(changed))
        return run_.count(Action::unchanged);
    if (age <= 0)
        return run_.count(Action::stale);
    if (!table_.keeps_history() || std::ranges::all_of(changed, [&](int column) {
            return contains(registration.overwrite, column) || contains(registration.overwrite_all, column) ||
                   !terms_.is_tracked(column);
        }))
        return overwrite(claim, current, row, changed);

    overwrite_all_versions(row, changed);
    terms_.renew_skipped_surrogates(claim, row);
    const Moment start = not_before(time_of(claim.row), current.stamps.span.start, current, "start of the current");
    timeline_.close(current, start, run_);
    return timeline_.note(run_, Action::updated, timeline_.open(row, true, {start, never}, run_), &current);
}

Action Forward::overwrite(const Claim &claim, Version &current, const Row &row, Columns changed) {
    timeline_.overwrite(current, row, changed);
    overwrite_all_versions(row, changed);
    // A unique value can be handed from one key to the next, in the order of the source.
    if (std::ranges::any_of(changed, [&](int column) { return contains(table_.indexes.colliding_columns, column); }))
        current.turn = claim.place;
    return timeline_.note(run_, table_.keeps_history() ? Action::overwritten : Action::updated, current, &current);
}

void Forward::overwrite_all_versions(const Row &row, Columns changed) {
    const Array<int> columns =
        columns_where(table_.registration.overwrite_all, [&](int column) { return contains(changed, column); });
    if (columns.empty())
        return;
    for (Version *version : timeline_.versions())
        run_.logged.overwrote |= timeline_.overwrite(*version, row, columns);
    // Kept versions of the key may be somebody else's.
    timeline_.overwrites_kept = !row_security_applies(table_.oid);
}

Moment Forward::time_of(const Row &row) const {
    const int column = table_.registration.dated_by;
    if (column == no_column || row.nulls[column])
        return run_.period.start;
    const Moment moment = table_.clock().at(table_.dated_time, table_.dated_time.read(row.values[column]));
    if (TIMESTAMP_NOT_FINITE(moment) || moment >= table_.layout.period.open_end())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("dated_by value must be finite and before the table's open end"),
                errdetail("Key %s has %s.", table_.show_key(row), table_.shape.show(std::array{column}, row)),
                errhint("Correct the value, or make it NULL to use the run's time."));
    return moment;
}

// Rows can be dated before or after their run. A run's own time that goes backwards is a mistake.
Moment Forward::not_before(Moment wanted, Moment bound, const Version &version, const char *which) const {
    if (wanted >= bound || table_.registration.dated_by != no_column)
        return std::max(wanted, bound);
    const TimeType &clock = table_.clock();
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("effective_at %s is before the %s version of a key", clock.show(wanted), which),
            errdetail("For key %s of table \"%s\" that is %s.", table_.show_key(version.row), table_.name,
                      clock.show(bound)),
            errhint("Pass a later effective_at, or correct that version's period. To date the rows that a table "
                    "starts with, pass first_valid_from when you first register it."));
}

}  // namespace mh
