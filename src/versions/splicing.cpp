#include "versions/splicing.h"

namespace mh {
namespace {

bool can_be_idle(const Table &table) {
    return std::ranges::all_of(table.order.columns(),
                               [&](int column) { return contains(table.registration.untracked, column); });
}

// A stored version is a whole event, unless a remembered one at its position tells more.
struct Event {
    Claim claim;  // in each column that it skips is what that takes if there is no value to keep
    Version *version = nullptr;
    bool is_new = false;
    bool is_remembered = false;
    bool is_filled_in = false;
};

class Splicing {
public:
    Splicing(Terms &terms, Timeline &timeline, Run &run)
        : terms_(terms), table_(terms.table), timeline_(timeline), run_(run), can_be_idle_(can_be_idle(table_)) {}

    void line_up(std::span<const Claim> incoming, std::span<const Claim> remembered) {
        const Array<Event> stored = stored_events(remembered);
        if (!remembered.empty() && row_security_applies(table_.oid))
            check_all_are_visible(stored);
        events_.reserve(stored.size() + incoming.size());
        const Event *next = stored.begin();
        bool follows_a_version = false;
        for (const Claim &claim : incoming) {
            CHECK_FOR_INTERRUPTS();
            for (; next != stored.end() && table_.order.compare(next->claim.row, claim.row) <= 0; ++next) {
                follows_a_version |= next->version != nullptr;
                events_.push(*next);
            }
            if (!follows_a_version)
                check_not_pruned(claim.row);
            if (!events_.empty() && table_.order.compare(events_.back().claim.row, claim.row) == 0)
                take_replay(claim, events_.back());
            else
                events_.push({with_fallbacks(claim), nullptr, true});
        }
        events_.append({next, stored.end()});
    }

    void walk() {
        for (Event &event : events_) {
            CHECK_FOR_INTERRUPTS();
            const Moment moment = table_.event_moment(event.claim.row);
            if (stored_end_ < moment)
                end_state(stored_end_);
            is_disturbed_ |= event.is_new || event.is_filled_in;
            if (event.version)
                stored_end_ = event.version->found.span.end;
            else if (stored_end_ <= moment)
                stored_end_ = never;

            if (event.claim.is_delete)
                take_delete(event, moment);
            else if (is_disturbed_)
                take_row(event, moment);
            else
                pass_row(event);
        }
        end_state(stored_end_);
    }

private:
    Array<Event> stored_events(std::span<const Claim> remembered) const {
        Array<Event> all;
        for (Version *version : timeline_.versions())
            all.push({{version->row, {}, false, 0}, version});
        for (const Claim &claim : remembered)
            all.push({claim, nullptr, false, true});
        std::ranges::sort(all, [&](const Event &left, const Event &right) {
            const int order = table_.order.compare(left.claim.row, right.claim.row);
            return order != 0 ? order < 0
                              : std::pair(left.is_remembered, left.claim.place) <
                                    std::pair(right.is_remembered, right.claim.place);
        });
        Array<Event> distinct;
        for (const Event &event : all) {
            if (!event.is_remembered || distinct.empty() ||
                table_.order.compare(distinct.back().claim.row, event.claim.row) != 0) {
                distinct.push(event);
                continue;
            }
            distinct.back().claim = event.claim;
            distinct.back().is_remembered = true;
        }
        return distinct;
    }

    // Remembered events have no policies. One that lies in no visible version may be somebody else's.
    void check_all_are_visible(const Array<Event> &stored) const {
        Moment visible_until = DT_NOBEGIN;
        const Event *next = stored.begin();
        for (const Event &event : stored) {
            const Moment moment = table_.event_moment(event.claim.row);
            for (; next != stored.end() && table_.event_moment(next->claim.row) <= moment; ++next)
                if (next->version)
                    visible_until = std::max(visible_until, next->version->found.span.end);
            if (!event.claim.is_delete && moment > visible_until)
                ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                        errmsg("cannot place an event among hidden events of table \"%s\"", table_.name),
                        errdetail("Row security applies, and key %s has events in no visible version.",
                                  table_.show_key(event.claim.row)),
                        errhint("Load such events as a role that row security does not apply to."));
        }
    }

    bool leaves_out(const Claim &claim, int column) const {
        return contains(terms_.carried, column) || terms_.is_skipped(claim, column);
    }

    Claim with_fallbacks(const Claim &claim) const {
        if (claim.is_delete || (terms_.carried.empty() && terms_.skipped_if_null.empty() && claim.skips.words.empty()))
            return claim;
        const ColumnSet skips = ColumnSet::make(table_.shape.width());
        for (const int column : terms_.written) {
            if (!leaves_out(claim, column))
                continue;
            const bool is_surrogate = contains(table_.surrogate_columns, column);
            if (is_surrogate || claim.skips.has(column) || contains(terms_.carried, column))
                terms_.defaults.fill(claim.row, column);
            if (!is_surrogate)
                skips.add(column);
        }
        return {claim.row, skips, false, claim.place};
    }

    void take_replay(const Claim &claim, Event &known) {
        if (claim.is_delete != known.claim.is_delete)
            raise_conflict(claim, known, {});
        const Row &values = known.version ? known.version->row : known.claim.row;
        const Array<int> differing = columns_where(terms_.provided, [&](int column) {
            return !claim.is_delete && !leaves_out(claim, column) &&
                   ((!known.version && known.claim.skips.has(column)) ||
                    !table_.content.same(column, claim.row, values));
        });
        const Array<int> added = known.is_new ? Array<int>() : terms_.to_fill_in(differing, values);
        const Array<int> conflicting =
            columns_where(without(differing, added), [&](int column) { return terms_.is_tracked(column); });
        if (!conflicting.empty())
            raise_conflict(claim, known, conflicting);
        if (added.empty())
            run_.count(Action::unchanged);
        else
            fill_in(claim, known, added);
    }

    void fill_in(const Claim &claim, Event &known, Columns added) {
        const Row before = table_.shape.copy_of(known.version ? known.version->row : known.claim.row);
        known.is_filled_in = true;
        if (known.version)
            timeline_.overwrite(*known.version, claim.row, added);
        known.claim.row.copy(added, claim.row);
        for (const int column : added)
            if (known.claim.skips.has(column))
                known.claim.skips.remove(column);
        if (std::exchange(known.is_remembered, false))
            remember(known);
        run_.count(Action::overwritten);
        if (timeline_.sink().reports())
            timeline_.sink().report(run_.logged.id, Action::overwritten, &before,
                                    known.version ? &known.version->row : &known.claim.row);
    }

    Row resolve(const Claim &claim) const {
        if (claim.skips.empty())
            return claim.row;
        const Row row = table_.shape.copy_of(claim.row);
        for (const int column : table_.data_columns) {
            if (claim.skips.has(column) && values_)
                row.copy(column, *values_, column);
            else if (claim.skips.has(column))
                terms_.defaults.check_null(row, column);
        }
        return row;
    }

    // Before the first new event, all stays as it is stored.
    void pass_row(Event &event) {
        const Row values = event.version ? event.version->row : resolve(event.claim);
        if (event.version || (table_.layout.period.is_range() && !changes_nothing(values))) {
            version_ = event.version;
            opener_ = &event;
            passed_values_ = values;
        }
        values_ = values;
    }

    bool changes_nothing(const Row &values) const {
        return can_be_idle_ && values_ && !terms_.any_tracked(terms_.differing(terms_.written, values, *values_));
    }

    void take_row(Event &event, Moment moment) {
        // Its own version may get other values, as it makes way.
        const Row values = table_.shape.copy_of(resolve(event.claim));
        // A new event can repeat one whose range was empty, and so has no version.
        const bool is_idle = (version_ || event.is_new) && changes_nothing(values);
        const Action action = is_idle ? Action::unchanged : values_ ? Action::updated : Action::inserted;
        Version *before = values_ ? version_ : nullptr;
        if (is_idle || !event.claim.skips.empty())
            remember(event);
        if (!is_idle)
            start_version(event, values, moment);
        else if (event.version && version_ && !version_->is_stored())
            timeline_.pass_on(*std::exchange(version_, event.version), *event.version, run_);
        else if (event.version)
            timeline_.remove(*event.version, &run_);

        if (event.is_new && is_idle)
            run_.count(action);
        else if (event.is_new)
            note_change(action, before);
        values_ = values;
    }

    // The event before it may have made no version.
    void note_change(Action action, const Version *before) {
        timeline_.note(run_, action, *version_, before);
        if (action == Action::updated && !before)
            version_->replaced = passed_values_;
    }

    void start_version(Event &event, const Row &values, Moment moment) {
        end_version(moment);
        opener_ = &event;
        version_ = event.version;
        if (version_) {
            if (!event.claim.skips.empty())
                timeline_.revalue(*version_, values, without(terms_.written, table_.surrogate_columns), run_);
            return;
        }
        for (const int column : table_.surrogate_columns)
            if (!event.is_new && values.nulls[column] && contains(terms_.provided, column))
                terms_.defaults.fill(values, column);
        version_ = &timeline_.open(values, true, {moment, never}, run_);
    }

    void take_delete(const Event &event, Moment moment) {
        if (event.is_new) {
            timeline_.remember_delete(event.claim.row, run_, values_.has_value());
            if (values_ && version_)
                timeline_.note_end(run_, Action::expired, *version_);
            else if (run_.count(values_ ? Action::expired : Action::unchanged) == Action::expired &&
                     timeline_.sink().reports())
                timeline_.sink().report(run_.logged.id, Action::expired, &passed_values_, nullptr);
        }
        end_state(moment);
    }

    void end_version(Moment end) {
        Version *version = std::exchange(version_, nullptr);
        if (!version || !is_disturbed_)
            return;
        const Span span = {version->stamps.span.start, end};
        if (!span.empty() || !table_.layout.period.is_range())
            return timeline_.move(*version, span, run_);
        remember(*opener_);
        timeline_.remove(*version, &run_);
    }

    void end_state(Moment end) {
        end_version(end);
        values_.reset();
    }

    void remember(Event &event) const {
        if (!std::exchange(event.is_remembered, true))
            timeline_.sink().remember(events_companion, event.claim.row, event.claim.skips, run_.logged);
    }

    // What ended such an event may be gone, so it could come back to life.
    void check_not_pruned(const Row &event) const {
        const Moment pruned_end = table_.registration.pruned_end;
        if (table_.event_moment(event) <= pruned_end)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("event falls in the pruned history of table \"%s\"", table_.name),
                    errdetail("Key %s has %s, and history up to %s was pruned.", table_.show_key(event),
                              table_.shape.show(table_.order.columns(), event), table_.clock().show(pruned_end)),
                    errhint("Leave events of that time or earlier out of the source."));
    }

    [[noreturn]] void raise_conflict(const Claim &claim, const Event &known, Columns differing) const {
        const bool lacks_values = !known.is_new && !differing.empty() &&
                                  std::ranges::all_of(differing, [&](int column) { return claim.row.nulls[column]; });
        ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
                errmsg("two different events for a key of table \"%s\" have the same time", table_.name),
                errdetail("Key %s has both at %s%s. %s", table_.show_key(claim.row),
                          table_.shape.show(table_.order.columns(), claim.row),
                          known.is_new ? "" : "; one is stored already",
                          differing.empty() ? "One of them is a delete."
                                            : psprintf("They differ in (%s).", table_.shape.list(differing))),
                lacks_values
                    ? errhint("If this is a replay from before that column was added, leave the column out, or pass "
                              "skip_nulls => true.")
                    : errhint("Order them with a tiebreak_column that differs between them, such as a log position."));
    }

    Terms &terms_;
    const Table &table_;
    Timeline &timeline_;
    Run &run_;
    bool can_be_idle_;
    Array<Event> events_;

    // The key's state after the events so far: its values unless it is gone, its version, and the event that began
    // that.
    std::optional<Row> values_;
    Version *version_ = nullptr;
    Event *opener_ = nullptr;
    // The values of the last opener that was passed over. They stand in for its version if it has none.
    Row passed_values_ = {};
    // Where the stored version that we are in ends. What ends it may not be among the events.
    Moment stored_end_ = never;
    bool is_disturbed_ = false;
};

}  // namespace

bool events_can_lack_versions(const Table &table) { return can_be_idle(table) || table.layout.period.is_range(); }

void splice_events(Terms &terms, Timeline &timeline, Run &run, std::span<const Claim> events,
                   std::span<const Claim> remembered) {
    Splicing splicing(terms, timeline, run);
    splicing.line_up(events, remembered);
    splicing.walk();
}

}  // namespace mh
