#include "run_model.h"

#include <algorithm>

namespace {

using OnChange = Column::OnChange;

bool is_live(const Lifetime &lifetime) { return !lifetime.to && !lifetime.tombstone; }

// The row as a new version holds it.
Row with_fresh_values(const Table &table, Row row, const ColumnSet &given) {
    for (std::size_t i = 0; i < row.size(); ++i) {
        const Column &column = table.columns[i];
        if (!given[i] && column.takes_fresh_values()) {
            row[i] = column.from_sequence() ? fresh_value : column.default_value;
        }
    }
    return row;
}

}  // namespace

void RunModel::adopt(Key key, const Row &row, Instant from) {
    state_[key].versions.push_back({{row, {from, std::nullopt}}, ++last_identity_});
}

const Row *RunModel::current(Key key) const {
    const auto found = state_.find(key);
    if (found == state_.end() || found->second.versions.empty()) {
        return nullptr;
    }
    const Version &last = found->second.versions.back();
    return is_live(last.lifetime) ? &last.row : nullptr;
}

Outcome RunModel::predict(const Run &run) const {
    Outcome outcome;
    outcome.run_id = run.run_id.value_or(last_run_id_ + 1);
    check_arguments(run, outcome);
    const Source source = by_key(run, outcome);
    for (const auto &[key, rows] : source) {
        const Row *stored = current(key);
        if (run.keys == (stored != nullptr ? "new" : "known") || (run.keys == "new" && rows.back().deletes)) {
            ++outcome.unchanged;
        } else if (stored != nullptr) {
            classify_known(run, folded(run, rows), *stored, outcome);
        } else {
            classify_new(run, folded(run, rows), outcome);
        }
    }
    if (run.looks_for_missing(*table_)) {
        find_missing(run, source, outcome);
    }
    for (Change &change : outcome.changes) {
        keep_fresh_values_of_empty_range(run, change);
    }
    return outcome;
}

void RunModel::check_arguments(const Run &run, Outcome &outcome) const {
    const bool goes_back = run.effective_at && !runs_.empty() && *run.effective_at < runs_.back().at;
    const bool may_be_a_batch = run.has_deletes() && run.missing.empty() && run.looks_for_missing(*table_);
    if (outcome.run_id <= last_run_id_ || goes_back || may_be_a_batch) {
        outcome.refusals.insert("22023");
    }
    const auto previous =
        std::find_if(runs_.rbegin(), runs_.rend(), [](const LoggedRun &logged) { return logged.snapshot_columns; });
    if (previous == runs_.rend() || !run.looks_for_missing(*table_) || !run.absent_columns.empty()) {
        return;
    }
    for (std::size_t i = 0; i < run.supplied.size(); ++i) {
        const Column &column = table_->columns[i];
        if ((*previous->snapshot_columns)[i] && !run.supplied[i] && column.is_data() && !column.regenerate) {
            outcome.refusals.insert("42703");
        }
    }
}

RunModel::Source RunModel::by_key(const Run &run, Outcome &outcome) const {
    Source source;
    for (const SourceRow &row : run.rows) {
        if (!run.is_empty(row)) {
            source[row.key].push_back(row);
        }
    }
    // A placeholder never takes the place of a real row.
    const auto rank = [&](const SourceRow &row) {
        return std::pair(!table_->is_placeholder(row.values), position_of(*table_, row.values));
    };
    for (auto &[key, rows] : source) {
        if (rows.size() > 1 && !run.last_duplicate_wins) {
            outcome.refusals.insert("21000");
        }
        std::ranges::stable_sort(rows, [&](const auto &a, const auto &b) { return rank(a) < rank(b); });
    }
    return source;
}

// Whether the table knows of something that came after the row.
bool RunModel::is_outdated(const SourceRow &source) const {
    const auto found = state_.find(source.key);
    if (!table_->find(Column::Role::order) || found == state_.end() || table_->is_placeholder(source.values)) {
        return false;
    }
    const Position offered = position_of(*table_, source.values);

    const std::vector<Version> &versions = found->second.versions;
    const bool live = current(source.key) != nullptr;
    if (!versions.empty()) {
        const Position held = position_of(*table_, versions.back().row);
        if (offered < held || (offered == held && live && !source.deletes)) {
            return true;
        }
    }
    return !live && !source.deletes && is_deleted_since(source);
}

bool RunModel::is_deleted_since(const SourceRow &source) const {
    const auto found = state_.find(source.key);
    return found != state_.end() && std::ranges::any_of(found->second.deletes, [&](const Delete &known) {
               return position_of(*table_, source.values) <= known.position;
           });
}

// The winner, with what it skips taken from the rows that would have applied before it.
SourceRow RunModel::folded(const Run &run, const std::vector<SourceRow> &rows) const {
    SourceRow winner = rows.back();
    for (auto earlier = std::next(rows.rbegin()); earlier != rows.rend() && !winner.deletes; ++earlier) {
        if (is_outdated(*earlier) || table_->is_placeholder(earlier->values)) {
            break;
        }
        if (earlier->deletes) {
            winner.follows_delete = true;
            break;
        }
        for (std::size_t i = 0; i < winner.values.size(); ++i) {
            if (run.skips(*table_, winner.values, i) && !run.skips(*table_, earlier->values, i)) {
                winner.values[i] = earlier->values[i];
            }
        }
    }
    return winner;
}

void RunModel::classify_new(const Run &run, const SourceRow &source, Outcome &outcome) const {
    if (is_outdated(source)) {
        ++outcome.stale;
    } else if (source.deletes) {
        ++outcome.unchanged;
        outcome.deletes.push_back(source);
    } else {
        outcome.changes.push_back(change_by(run, source, "inserted"));
    }
}

void RunModel::classify_known(const Run &run, const SourceRow &source, const Row &stored, Outcome &outcome) const {
    const Row row = row_from(run, source);
    if (!source.deletes && (table_->is_placeholder(source.values) || !differ_where_tracked(*table_, stored, row))) {
        ++outcome.unchanged;
        return;
    }
    if (is_outdated(source)) {
        ++outcome.stale;
        return;
    }
    if (source.deletes) {
        outcome.changes.push_back(removal(source.key, stored));
        outcome.changes.back().dated = date_of(source.values);
        outcome.deletes.push_back(source);
        return;
    }

    const ColumnSet changed = differences(*table_, stored, row);
    bool needs_version = false;
    for (std::size_t i = 0; i < row.size() && !table_->is_placeholder(stored); ++i) {
        needs_version = needs_version || (changed[i] && table_->columns[i].on_change == OnChange::new_version);
    }
    Change change = change_by(run, source, needs_version || !table_->layout ? "updated" : "overwritten");
    change.changed = changed;
    if (needs_version && table_->layout) {
        change.new_row = with_fresh_values(*table_, row, change.given);
        for (std::size_t i = 0; i < row.size(); ++i) {
            (*change.changed)[i] = changed[i] || (run.supplied[i] && (*change.new_row)[i] != stored[i]);
        }
    }
    outcome.changes.push_back(change);
}

// A delete leaves no value to keep, except in an `overwrite_all` column, which has one for all time.
Row RunModel::row_from(const Run &run, const SourceRow &source) const {
    const Row *stored = current(source.key);
    Row row = run.laid_over(*table_, source.values, stored);
    const Row afresh = run.laid_over(*table_, source.values, nullptr);
    const auto past = state_.find(source.key);
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (table_->columns[i].on_change == OnChange::overwrite_all && past != state_.end() &&
            !past->second.versions.empty() &&
            (run.skips(*table_, source.values, i) || table_->is_placeholder(source.values))) {
            row[i] = past->second.versions.back().row[i];
        } else if (source.follows_delete && run.supplied[i]) {
            row[i] = afresh[i];
        }
    }
    table_->compute_generated(row);
    return row;
}

Change RunModel::change_by(const Run &run, const SourceRow &source, const std::string &action) const {
    const Row *stored = current(source.key);
    Change change{action, source.key, stored != nullptr ? std::optional(*stored) : std::nullopt, row_from(run, source),
                  std::nullopt};
    change.dated = date_of(source.values);
    for (std::size_t i = 0; i < source.values.size(); ++i) {
        change.given.push_back(!run.skips(*table_, source.values, i));
    }
    return change;
}

std::optional<Instant> RunModel::date_of(const Row &values) const {
    if (!table_->dated_by || values[*table_->dated_by] == null_value) {
        return std::nullopt;
    }
    return table_->time_of(values, *table_->dated_by);
}

void RunModel::find_missing(const Run &run, const Source &source, Outcome &outcome) const {
    const std::size_t region = *table_->find(Column::Role::region);
    int in_scope = 0;
    int missing = 0;
    for (const auto &[key, known] : state_) {
        const Row *row = current(key);
        if (row == nullptr || table_->is_placeholder(*row) ||
            (run.scope_region && (*row)[region] != *run.scope_region)) {
            continue;
        }
        ++in_scope;
        if (!source.contains(key)) {
            ++missing;
            outcome.changes.push_back(removal(key, *row));
        }
    }
    const bool suspicious = source.empty() || (2 * missing >= in_scope && missing > 10);
    if (missing > 0 && (run.max_missing ? missing > *run.max_missing * in_scope : suspicious)) {
        outcome.refusals.insert("22000");
    }
}

Change RunModel::removal(Key key, const Row &stored) const {
    Change change{table_->layout ? "expired" : "deleted", key, stored, std::nullopt, std::nullopt};
    if (table_->has_tombstones()) {
        change.tombstone = with_fresh_values(*table_, stored, ColumnSet(stored.size()));
    }
    return change;
}

void RunModel::apply(const Run &run, const Outcome &outcome, Instant at) {
    last_run_id_ = outcome.run_id;
    runs_.push_back({outcome.run_id, at, outcome.changes, state_,
                     run.looks_for_missing(*table_) ? std::optional(run.supplied) : std::nullopt,
                     run.is_whole_snapshot(*table_)});
    for (const SourceRow &row : outcome.deletes) {
        if (!is_deleted_since(row)) {
            state_[row.key].deletes.push_back({position_of(*table_, row.values), at});
        }
    }
    for (const Change &change : outcome.changes) {
        overwrite_all(change);
        if (change.action == "deleted") {
            state_[change.key].versions.clear();
        } else if (change.action == "overwritten" || (change.action == "updated" && !table_->layout)) {
            runs_.back().overwrote = true;

            const int identity = state_[change.key].versions.back().identity;
            in_every_copy([&](State &state) {
                for (Version &version : state[change.key].versions) {
                    version.row = version.identity == identity ? *change.new_row : version.row;
                }
            });
        } else {
            add_version(change);
        }
    }
}

// Where the key's open version ends, and its next one starts.
Instant RunModel::turning_point(const Change &change, Instant at) const {
    const auto known = state_.find(change.key);
    Instant start = change.dated.value_or(at);
    if (known == state_.end() || known->second.versions.empty()) {
        return table_->layout ? table_->layout->first_valid_from.value_or(start) : start;
    }
    const Lifetime &last = known->second.versions.back().lifetime;
    if (!change.new_row && table_->layout->as_stored(start) <= table_->layout->as_stored(last.from)) {
        start = at;
    }
    return std::max(start, last.to.value_or(last.from));
}

const RunModel::Version *RunModel::emptied_range(const Change &change, Instant at) const {
    const auto known = state_.find(change.key);
    if (!table_->layout || change.action == "overwritten" || known == state_.end() || known->second.versions.empty()) {
        return nullptr;
    }
    const Version &last = known->second.versions.back();
    return !last.lifetime.to && table_->layout->is_empty_range(last.lifetime.from, turning_point(change, at)) ? &last
                                                                                                              : nullptr;
}

// Facts may point at the version that is replaced.
void RunModel::keep_fresh_values_of_empty_range(const Run &run, Change &change) const {
    std::optional<Row> &row = change.new_row ? change.new_row : change.tombstone;
    const Version *emptied = row && run.effective_at ? emptied_range(change, *run.effective_at) : nullptr;
    for (std::size_t i = 0; emptied != nullptr && i < row->size(); ++i) {
        if (table_->columns[i].takes_fresh_values() && !run.supplied[i]) {
            (*row)[i] = emptied->row[i];
        }
    }
}

// Closes the key's open version, if there is one, and opens the new row or the tombstone.
void RunModel::add_version(const Change &change) {
    LoggedRun &run = runs_.back();
    std::vector<Version> &versions = state_[change.key].versions;
    const Lifetime next{
        turning_point(change, run.at),
        std::nullopt,
        run.id,
        0,
        versions.empty() ? 1 : versions.back().lifetime.number + (emptied_range(change, run.at) == nullptr ? 1 : 0),
        change.tombstone.has_value()};
    if (emptied_range(change, run.at) != nullptr) {
        run.replaced_empty_range = true;
        versions.pop_back();
    } else if (!versions.empty() && !versions.back().lifetime.to) {
        versions.back().lifetime.to = next.from;
        versions.back().lifetime.closed_run = run.id;
    }
    if (const auto &row = change.new_row ? change.new_row : change.tombstone) {
        versions.push_back({{*row, next}, ++last_identity_});
    }
}

void RunModel::overwrite_all(const Change &change) {
    // A key with no version counts as new.
    if (state_[change.key].versions.empty()) {
        return;
    }
    const auto is_shared = [&](std::size_t i) { return table_->columns[i].on_change == OnChange::overwrite_all; };
    bool overwrites = false;
    for (std::size_t i = 0; i < change.given.size(); ++i) {
        overwrites = overwrites || (is_shared(i) && change.given[i] && (!change.changed || (*change.changed)[i]));
    }
    for (std::size_t i = 0; overwrites && i < change.given.size(); ++i) {
        if (!is_shared(i)) {
            continue;
        }
        const Value value = (*change.new_row)[i];
        for (const Version &version : state_[change.key].versions) {
            runs_.back().overwrote |= version.row[i] != value;
        }
        in_every_copy([&](State &state) {
            for (Version &version : state[change.key].versions) {
                version.row[i] = value;
                table_->compute_generated(version.row);
            }
        });
    }
}

void RunModel::in_every_copy(const std::function<void(State &)> &edit) {
    edit(state_);
    for (LoggedRun &run : runs_) {
        edit(run.before);
    }
}

long long RunModel::undo(std::size_t index) {
    const auto undone = static_cast<long long>(runs_.size() - index);
    state_ = runs_[index].before;
    runs_.resize(index);
    return undone;
}

long long RunModel::erase(Key key) {
    const auto erased = static_cast<long long>(state_[key].versions.size());
    in_every_copy([&](State &state) { state.erase(key); });
    for (LoggedRun &run : runs_) {
        std::erase_if(run.changes, [&](const Change &change) { return change.key == key; });
    }
    return erased;
}

long long RunModel::prune(Instant before) {
    std::set<int> pruned;
    std::set<long long> closing_runs;
    for (const auto &[key, known] : state_) {
        for (const Version &version : known.versions) {
            if (table_->layout && table_->layout->ended_by(version.lifetime, before)) {
                pruned.insert(version.identity);
                closing_runs.insert(version.lifetime.closed_run);
            }
        }
    }
    in_every_copy([&](State &state) {
        for (auto &[key, known] : state) {
            std::erase_if(known.versions, [&](const Version &old) { return pruned.contains(old.identity); });
            std::erase_if(known.deletes, [&](const Delete &old) { return old.at <= before; });
        }
    });
    // A run that a later, sealed one follows cannot be traced either.
    bool sealed = false;
    for (auto run = runs_.rbegin(); run != runs_.rend() && table_->layout; ++run) {
        run->lost_closed_version |= closing_runs.contains(run->id);
        sealed = sealed || run->lost_closed_version;
        run->within_pruned_time |= sealed || table_->layout->as_stored(run->at) <= before;
    }
    return static_cast<long long>(pruned.size());
}

std::vector<StoredVersion> RunModel::versions_after_run(long long run_id) const {
    const auto next = std::ranges::find_if(runs_, [&](const LoggedRun &run) { return run.id > run_id; });
    std::vector<StoredVersion> all;
    for (const auto &[key, known] : next == runs_.end() ? state_ : next->before) {
        all.append_range(known.versions);
    }
    return all;
}

std::vector<Row> RunModel::rows_after_run(long long run_id) const {
    std::vector<Row> rows;
    for (const auto &[row, lifetime] : versions_after_run(run_id)) {
        if (is_live(lifetime)) {
            rows.push_back(row);
        }
    }
    return rows;
}
