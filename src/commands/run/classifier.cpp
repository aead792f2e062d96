#include "commands/run/classifier.h"

#include "read/converter.h"

namespace mh {

Classifier::Classifier(RunState &run)
    : run_(run),
      table_(run.table),
      layout_(run.table.layout),
      now_(layout_.period().is_time() ? layout_.period().at(run.logged.effective_at) : 0),
      first_start_(now_),
      ending_(table_.shape.new_row()) {
    if (const auto first = table_.registration.first_valid_from)
        first_start_ = std::min(now_, layout_.period().at(*first));
}

bool Classifier::needs_last_version() const {
    const Registration &registration = table_.registration;
    return registration.history && (layout_.has(version_stamp) || registration.first_valid_from || table_.has_order() ||
                                    now_ < registration.found_end);
}

void Classifier::matched(const Row &source, Marks marks, const Row &current, Handle handle) {
    if (marks.has(Mark::is_delete)) {
        if (table_.order.compare(source, current) < 0)
            run_.count(Action::stale);
        else
            retire(current, handle);
        return;
    }

    changed_.clear();
    for (const int column : run_.columns.provided) {
        if ((run_.arguments.skip_nulls && source.nulls[column]) || table_.content.same(column, source, current))
            source.copy(column, current, column);  // already toasted, and spelled as stored
        else
            changed_.push(column);
    }
    if (changed_.empty())
        run_.count(Action::unchanged);
    else if (table_.has_order() && table_.order.compare(source, current) <= 0)
        run_.count(Action::stale);
    else
        replace(source, current, handle);
}

void Classifier::replace(const Row &source, const Row &current, Handle handle) {
    const Registration &registration = table_.registration;
    if (!registration.history)
        return run_.changes.overwrite(source, changed_, handle, run_.count(Action::updated));
    if (std::ranges::all_of(changed_, [&](int column) { return contains(registration.overwrite, column); }))
        return run_.changes.overwrite(source, changed_, handle, run_.count(Action::overwritten));

    close(current, handle, silent);
    source.copy(run_.columns.carried, current);
    layout_.set_start(source, now_, run_.logged.id, layout_.next_version(current));
    layout_.set_open(source);
    run_.changes.insert(source, true, handle, run_.count(Action::updated));
}

void Classifier::unmatched(const Row &source, Marks marks, const Row *last_version) {
    if (last_version && table_.order.compare(source, *last_version) < 0) {
        run_.count(Action::stale);
        return;
    }
    if (marks.has(Mark::is_delete)) {
        run_.count(Action::unchanged);
        return;
    }
    if (last_version && layout_.has(valid_to_stamp)) {
        const Moment end = layout_.end_of(*last_version);
        if (end != never && end > now_)
            raise_too_early(*last_version, "end of the last", end);
    }
    if (run_.arguments.skip_nulls)
        check_skipped_nulls(source);
    layout_.set_start(source, last_version ? now_ : first_start_, run_.logged.id,
                      last_version ? layout_.next_version(*last_version) : 1);
    layout_.set_open(source);
    run_.changes.insert(source, false, Handle::none, run_.count(Action::inserted));
}

void Classifier::missing(const Row &current, Handle handle) {
    ++run_.rows_missing;
    retire(current, handle);
}

void Classifier::retire(const Row &current, Handle handle) {
    if (table_.registration.history)
        close(current, handle, run_.count(Action::expired));
    else
        run_.changes.remove(handle, run_.count(Action::deleted));
}

void Classifier::close(const Row &current, Handle handle, uint64 flags) {
    if (layout_.start_of(current) > now_)
        raise_too_early(current, "start of the current", layout_.start_of(current));
    layout_.set_end(ending_, now_, run_.logged.id);
    run_.changes.set_end(ending_, handle, flags);
}

// With no stored value to keep, they are NULLs after all, and their domains have not seen them.
void Classifier::check_skipped_nulls(const Row &source) const {
    for (const int column : run_.columns.provided) {
        const Oid type = table_.shape[column].atttypid;
        if (!source.nulls[column] || get_typtype(type) != TYPTYPE_DOMAIN)
            continue;
        with_reworded_error(
            [&] { domain_check(0, true, type, nullptr, nullptr); },
            [&](ErrorData &error) { blame_value(error, table_.shape.name(column), table_.show_key(source)); });
    }
}

void Classifier::raise_too_early(const Row &version, const char *which, Moment moment) const {
    const TimeType &period = layout_.period();
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
        errmsg("effective_at %s is before the %s version of a key", period.show(now_), which),
        errdetail("For key %s of table \"%s\" that is %s.", table_.show_key(version), table_.name, period.show(moment)),
        errhint("Pass a later effective_at, or correct that version's period. To date the rows that a table "
                "starts with, pass first_valid_from when you first register it."));
}

}  // namespace mh
