#include "versions/timeline.h"

namespace mh {
namespace {

// Whether the run ids alone can no longer tell what it was.
bool is_rewritten(const Version &version) {
    const Stamps &now = version.stamps;
    const Stamps &found = version.found;
    return version.is_revalued || version.restored || now.span.start != found.span.start ||
           now.number != found.number || now.tombstone != found.tombstone ||
           (version.touched_by && !found.current && now.span.end != found.span.end);
}

bool has_new_end(const Version &version) {
    return version.stamps.current != version.found.current || version.stamps.span.end != version.found.span.end ||
           version.stamps.closed_run != version.found.closed_run;
}

}  // namespace

Version &Timeline::add_stored(const Row &row, Handle handle, Marks marks) {
    const Stamps stamps = table_.layout.read(row);
    versions_.push(make<Version>(Version{table_.shape.copy_of(row), stamps, handle, row, stamps, marks}));
    return *versions_.back();
}

// Versions of zero length share their start, so all else that grows with each version follows.
void Timeline::sort() {
    const auto rank = [](const Stamps &of) {
        return std::tuple(of.current, of.span.start, of.span.end, of.number, of.run, of.closed_run);
    };
    std::ranges::sort(versions_, [&](const Version *left, const Version *right) {
        CHECK_FOR_INTERRUPTS();
        const auto order = rank(left->stamps) <=> rank(right->stamps);
        return std::is_neq(order) ? std::is_lt(order) : table_.order.compare(left->row, right->row) < 0;
    });
}

Version *Timeline::last() const {
    for (size_t count = versions_.size(); count > 0; --count)
        if (!versions_[count - 1]->removed)
            return versions_[count - 1];
    return nullptr;
}

Version *Timeline::emptied_at(Moment start) const {
    Version *version = versions_.empty() ? nullptr : versions_.back();
    return version && version->removed && version->is_stored() && version->stamps.span == Span{start, start} ? version
                                                                                                             : nullptr;
}

Version &Timeline::open(const Row &row, bool is_complete, const Span &span, Run &run) {
    Version *emptied = emptied_at(span.start);
    if (!is_complete && (emptied || terms_.has_sequences)) {
        terms_.fill_carried(row);
        is_complete = true;
    }
    const int64 id = run.logged.id;
    const bool current = span.end == never;
    Stamps stamps = {span, current, false, id, current ? 0 : id, 1};
    if (emptied) {
        stamps.number = emptied->stamps.number;
        emptied->stamps = stamps;
        emptied->removed = false;
        emptied->is_revalued = true;
        overwrite(*emptied, row, terms_.written);
        return *emptied;
    }
    // A version without a number is the first.
    if (const Version *before = last()) {
        const int column = table_.layout.column(version_stamp);
        stamps.number =
            column != no_column && before->is_stored() && before->stored.nulls[column] ? 2 : before->stamps.number + 1;
    }
    versions_.push(make<Version>(Version{table_.shape.copy_of(row), stamps}));
    versions_.back()->is_complete = is_complete;
    for (const int column : table_.lent_columns)
        if (!contains(terms_.provided, column))
            terms_.defaults.fill(versions_.back()->row, column);
    return *versions_.back();
}

Version &Timeline::open_tombstone(const Row &last_values, const Span &span, Run &run) {
    Version &opened = open(terms_.with_fresh_surrogates(last_values, table_.surrogate_columns), true, span, run);
    opened.stamps.tombstone = true;
    return opened;
}

Version &Timeline::restore(const Row &row, const Stamps &stamps) {
    versions_.push(make<Version>(Version{table_.shape.copy_of(row), stamps}));
    versions_.back()->restored = table_.layout.read(row);
    return *versions_.back();
}

void Timeline::close(Version &version, Moment end, Run &run) {
    Assert(version.stamps.current && end >= version.stamps.span.start);
    version.stamps.span.end = end;
    version.stamps.current = false;
    version.stamps.closed_run = run.logged.id;
    if (table_.layout.period.is_range() && version.stamps.span.empty())
        remove(version, &run);
}

void Timeline::move(Version &version, const Span &span, Run &run) {
    if (span == version.stamps.span)
        return;
    version.stamps.span = span;
    version.stamps.current = span.end == never;
    version.stamps.closed_run = version.stamps.current ? 0 : run.logged.id;
    version.touched_by = &run;
}

void Timeline::remove(Version &version, Run *keeping) {
    version.removed = true;
    version.touched_by = keeping;
}

// Equal values stay as they are: already toasted, and spelled as stored.
bool Timeline::overwrite(Version &version, const Row &values, Columns columns) {
    const Array<int> changed = terms_.differing(columns, values, version.row);
    version.row.copy(changed, values);
    version.changed.append(changed);
    return !changed.empty();
}

bool Timeline::revalue(Version &version, const Row &values, Columns columns, Run &run) {
    if (!overwrite(version, values, columns))
        return false;
    version.is_revalued = true;
    version.touched_by = &run;
    return true;
}

void Timeline::pass_on(Version &from, Version &to, Run &run) {
    Assert(!from.is_stored() && to.is_stored());
    revalue(to, from.row, terms_.written, run);
    move(to, {from.stamps.span.start, to.stamps.span.end}, run);
    to.outcome = std::exchange(from.outcome, {});
    to.replaced = from.replaced;
    from.removed = true;
}

void Timeline::renumber(Run &run) {
    if (!table_.layout.has(version_stamp))
        return;
    int64 next = PG_INT64_MAX;
    for (const Version *version : versions_)
        if (version->is_stored())
            next = std::min(next, std::max<int64>(version->found.number, 1));
    if (next == PG_INT64_MAX)
        next = 1;
    sort();
    for (Version *version : versions_) {
        if (version->removed)
            continue;
        if (version->stamps.number != next)
            version->touched_by = &run;
        version->stamps.number = next++;
    }
}

Action Timeline::note(Run &run, Action action, Version &shown, const Version *old) {
    if (sink_.reports()) {
        report_now(shown);
        shown.outcome = {run.logged.id, action};
        shown.predecessor = old;
        shown.replaced = !old                                              ? Row{}
                         : old->is_stored() && table_.kind != Kind::events ? old->stored
                                                                           : table_.shape.copy_of(old->row);
    }
    return run.count(action);
}

Action Timeline::note_end(Run &run, Action action, Version &ended) {
    if (sink_.reports() && ended.is_stored())
        sink_.report(run.logged.id, action, table_.kind == Kind::events ? &ended.row : &ended.stored, nullptr);
    else if (sink_.reports())
        ended.outcome.expired_by = run.logged.id;
    return run.count(action);
}

void Timeline::report_now(Version &version) const {
    const Outcome outcome = std::exchange(version.outcome, {});
    if (outcome.action != Action::unchanged)
        sink_.report(outcome.run, outcome.action, version.replaced.values ? &version.replaced : nullptr, &version.row);
    if (outcome.expired_by != 0)
        sink_.report(outcome.expired_by, Action::expired, &version.row, nullptr);
}

void Timeline::remember_delete(const Row &row, const Run &run, bool ends_a_version) {
    // It would cut short the later-arriving versions of a key that may be somebody else's.
    if (!ends_a_version && row_security_applies(table_.oid))
        ereport(
            ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("cannot remember a delete that ends no visible version of table \"%s\"", table_.name),
            errdetail("Row security applies, and key %s has no visible version at that time.", table_.show_key(row)),
            errhint("Load such events as a role that row security does not apply to."));
    sink_.remember(deletes_companion, row, {}, run.logged);
    last_delete = row;
}

// A row lasts from its run until the run that replaced it. So the table and its kept rows tell every past state.
void Timeline::settle(Version &version) const {
    Run *run = version.touched_by;
    if (!run || !version.is_stored())
        return;
    if (!version.removed && !is_rewritten(version)) {
        if (version.stamps.span == version.found.span)
            version.stamps = version.found;
        return;
    }
    sink_.remember(replaced_companion, version.stored, {}, run->logged);
    run->logged.rewrote = true;
    // An event is known by its position, so a version that was only cut short can go on naming the run that wrote it.
    const bool is_only_cut =
        !version.is_revalued && !version.stamps.current && version.stamps.span.start == version.found.span.start;
    if (table_.kind != Kind::events || !is_only_cut)
        version.stamps.run = run->logged.id;
    version.stamps.closed_run = version.stamps.current ? 0 : std::max(version.stamps.closed_run, run->logged.id);
}

// Unique and exclusion constraints are checked row by row, so a version that grows into its neighbour's period or takes
// its number waits for that one to give way.
void Timeline::take_turns() const {
    if (versions_.size() < 2 ||
        std::ranges::none_of(versions_, [](const Version *each) { return each->is_stored() && is_rewritten(*each); }))
        return;
    Array<Version *> moving;
    for (Version *version : versions_)
        if (version->is_stored() && !version->removed && (is_rewritten(*version) || has_new_end(*version)))
            moving.push(version);
    std::ranges::sort(moving, {},
                      [](const Version *each) { return std::pair(each->found.span.start, each->found.number); });
    const auto wait_for = [&](Version &version, const Version &neighbour) {
        const bool takes_number = table_.layout.has(version_stamp) && version.stamps.number == neighbour.found.number;
        if (takes_number || version.stamps.span.overlaps(neighbour.found.span))
            version.turn = std::max(version.turn, neighbour.turn + 1);
    };
    for (size_t index = 1; index < moving.size(); ++index)
        wait_for(*moving[index], *moving[index - 1]);
    for (size_t index = moving.size(); index > 1; --index)
        wait_for(*moving[index - 2], *moving[index - 1]);
}

void Timeline::emit() {
    take_turns();
    for (Version *version : versions_) {
        CHECK_FOR_INTERRUPTS();
        settle(*version);
        emit(*version);
    }
    if (overwrites_kept)
        sink_.overwrite_kept(versions_.back()->row);
}

void Timeline::emit(Version &version) {
    const Layout &layout = table_.layout;
    const bool is_rewrite = version.is_stored() && is_rewritten(version);
    if (version.removed || (version.is_stored() && !is_rewrite && version.changed.empty() && !has_new_end(version))) {
        report_now(version);
        if (version.removed && version.is_stored())
            sink_.apply({Edit::remove, version.stored, version.handle});
        return;
    }

    Edit edit = {Edit::open, version.row, version.handle, {}, version.is_complete, version.turn, version.outcome};
    if (version.replaced.values)
        edit.replaced = &version.replaced;
    if (!version.is_stored()) {
        edit.kind = version.restored ? Edit::restore : Edit::open;
        edit.outcome.follows_previous_insert = last_inserted_ && version.predecessor == last_inserted_;
        last_inserted_ = &version;
    } else if (is_rewrite || !version.changed.empty() || version.turn > 0) {
        edit.kind = Edit::rewrite;
        edit.stored = &version.stored;
        if (is_rewrite || has_new_end(version))
            version.changed.append(is_rewrite ? layout.all_columns() : layout.end_columns());
        edit.changed = version.changed;
    } else {
        edit.kind = Edit::set_end;
        edit.outcome = {};
        report_now(version);
    }
    if (table_.keeps_history())
        layout.stamp(version.row, version.stamps,
                     version.restored      ? &*version.restored
                     : version.is_stored() ? &version.found
                                           : nullptr);
    sink_.apply(edit);
}

}  // namespace mh
