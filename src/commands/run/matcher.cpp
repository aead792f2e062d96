#include "commands/run/matcher.h"

#include "store/finder.h"
#include "versions/forward.h"

namespace mh {
namespace {

// How much may wait to be written and still be in the processor's cache: keys that were looked up, with their pages,
// and new rows.
constexpr size_t keys_in_cache = 128;
constexpr size_t rows_in_cache = 2048;

// What must be looked up by index. All but the first are for a key that has no stored candidate.
struct Lookups {
    Lookups(const Job &job, Target &target, const Sides &sides, const Run &run) {
        const Table &table = job.table;
        const bool needs_all = job.arguments.restate || !table.registration.overwrite_all.empty();
        const bool needs_last = Forward::needs_last_version(table, run.period.start);
        const bool has_tombstones = table.layout.tombstone.exists();
        deletes = table.has_order() && !job.arguments.restate && has_pages(table, deletes_companion);
        if (sides.stored_is_complete && (!(needs_all || needs_last || has_tombstones) || target.estimate_rows() == 0))
            return;
        all = needs_all;
        current = !all && (!sides.stored_is_complete || has_tombstones);
        last = !all && needs_last;
        by_index = can_look_up(target, table.indexes.current) && can_look_up(target, table.indexes.versions);
    }
    bool any() const { return all || current || last || deletes; }

    bool all = false;
    bool current = false;
    bool last = false;
    bool deletes = false;
    bool by_index = true;
};

bool can_skip(const Job &job) {
    return job.arguments.skip_nulls || job.arguments.skip_value || job.source.rule().absent_position != no_column;
}

class Matcher {
public:
    Matcher(Job &job, Target &target, ChangeSet &changes, const Sides &sides, Run &run, Decide decide)
        : job_(job),
          table_(job.table),
          changes_(changes),
          run_(run),
          decide_(decide),
          lookups_(job, target, sides, run),
          refuses_duplicates_(!sides.keys_repeat && job.arguments.duplicates == Duplicates::error),
          source_(table_.shape, table_.key, table_.position_columns.size(), job.source_codec(), sides.incoming,
                  sides.keys_repeat || (!refuses_duplicates_ && (can_skip(job) || table_.inferred.exists()))
                      ? KeyGroups::all
                      : KeyGroups::only_last),
          stored_(table_.shape, table_.key, table_.position_columns.size(), job.stored_codec, sides.stored),
          finder_(target, job.stored_codec) {
        // With no stored candidate nothing is missing, so the guard has nothing to refuse.
        if (!stored_.done() || (lookups_.any() && table_.indexes.keys_can_collide))
            return;
        // Parallel mode is no place for the defaults and the domains that some values are shown to.
        const bool only_inserts = !lookups_.any() && !can_skip(job) && !job.arguments.delete_when &&
                                  (job.terms.carried.empty() || !(job.terms.has_sequences || job.arguments.restate)) &&
                                  !(job.terms.has_sequences && table_.layout.tombstone.exists());
        changes.allow_early_writes(only_inserts ? sides.incoming.count() : 0);
    }

    void match_all() {
        while (!source_.done() || !stored_.done())
            scratch_.use([&] { match_next(); });
        decide_pending();
    }

private:
    // Offsets in `waiting_`.
    struct Pending {
        size_t source;
        size_t stored;
        size_t end;
    };

    void match_next() {
        const int order = source_.done() ? 1 : stored_.done() ? -1 : table_.key.compare(source_.first, stored_.first);
        const PackedRows source = order <= 0 ? source_.rows.rows() : PackedRows{};
        const PackedRows stored = order >= 0 ? stored_.rows.rows() : PackedRows{};
        match(source, stored);
        if (order <= 0)
            source_.advance();
        if (order >= 0)
            stored_.advance();
    }

    void match(PackedRows source, PackedRows stored) {
        const bool has_source = source.size > 0;
        const bool has_stored = stored.size > 0;
        const bool is_echoed = has_stored && (*stored.begin()).marks.has(Mark::echoed);
        if (has_stored && stored_.repeats && !job_.arguments.restate)
            raise_two_current_rows(stored_.first);
        if (has_source && (source_.repeats || is_echoed) && refuses_duplicates_)
            raise_duplicate(table_, source_.first);

        if (is_echoed && (!has_source || is_older_than_stored(source))) {
            run_.count(Action::unchanged);
        } else if (!has_source && !any_in_scope(stored)) {
            return;
        } else if (has_stored ? lookups_.all && (has_source || job_.arguments.restate) : lookups_.any()) {
            add_pending(source, stored);
        } else {
            Timeline timeline(job_.terms, changes_);
            for (const PackedRow &row : stored)
                timeline.add_stored(job_.stored_codec.unpacked(row), row.handle(), row.marks);
            decide(source, timeline);
            if (++decided_ % rows_in_cache == 0)
                changes_.write_so_far();
        }
    }

    bool is_older_than_stored(PackedRows source) const {
        return table_.order.compare(job_.claims_of(source).back().row, stored_.first) < 0;
    }

    static bool any_in_scope(PackedRows stored) {
        bool any = false;
        for (const PackedRow &row : stored)
            any |= row.marks.has(Mark::in_scope);
        return any;
    }

    void add_pending(PackedRows source, PackedRows stored) {
        const auto add = [&](PackedRows rows) {
            for (const PackedRow &row : rows)
                waiting_.add(row);
            return waiting_.size();
        };
        pending_.push({waiting_.size(), add(source), add(stored)});
        finder_.add_key(source.size > 0 ? source_.first : stored_.first);
        if (finder_.is_full() || is_full_batch(waiting_) ||
            (changes_.writes_early() && pending_.size() == keys_in_cache && lookups_.by_index)) {
            decide_pending();
            changes_.write_so_far();
        }
    }

    void look_up_pending() {
        const auto every = [](size_t) { return true; };
        if (lookups_.all)
            finder_.find_all(every);
        if (lookups_.current)
            finder_.find_current(every);
        // A live row is newer than any delete.
        if (lookups_.deletes)
            finder_.find_last_deletes([&](size_t key) {
                return lookups_.all || table_.layout.tombstone.exists() || !finder_.has_version(key);
            });
        if (lookups_.last)
            finder_.find_last(every);
    }

    void decide_pending() {
        if (pending_.empty())
            return;
        look_up_pending();
        const auto rows = [&](size_t from, size_t to) { return PackedRows{waiting_.rows().data + from, to - from}; };
        for (size_t key = 0; key < pending_.size(); ++key)
            pending_scratch_.use([&] {
                Timeline timeline(job_.terms, changes_);
                for (const Claim &deleted : finder_.fill(key, timeline))
                    if (!timeline.is_deleted_since(deleted.row))
                        timeline.last_delete = deleted.row;
                // The finder gives them in the order of their handles, as the sort does.
                const std::span<Version *const> versions = timeline.versions();
                for (const PackedRow &row : rows(pending_[key].stored, pending_[key].end))
                    if (const auto found = std::ranges::lower_bound(versions, row.handle(), {}, &Version::handle);
                        found != versions.end())
                        (*found)->marks = row.marks;
                timeline.sort();
                if (versions.size() > 1 && versions[versions.size() - 2]->stamps.current)
                    raise_two_current_rows(versions.back()->row);
                decide(rows(pending_[key].source, pending_[key].stored), timeline);
            });
        waiting_.clear();
        pending_.clear();
        finder_.clear();
    }

    void decide(PackedRows source, Timeline &timeline) const {
        decide_(source, timeline);
        timeline.emit();
    }

    [[noreturn]] void raise_two_current_rows(const Row &row) const {
        ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
                errmsg("table \"%s\" has two current rows for a key", table_.name),
                errdetail("Key %s is duplicated.", table_.show_key(row)),
                errhint("Close or delete all but one of them; merge_history.verify() lists such keys."));
    }

    Job &job_;
    const Table &table_;
    ChangeSet &changes_;
    Run &run_;
    Decide decide_;
    Lookups lookups_;
    bool refuses_duplicates_;
    KeyGroups source_;
    KeyGroups stored_;
    Finder finder_;
    RowBlock waiting_;
    Array<Pending> pending_;
    size_t decided_ = 0;
    Scratch scratch_;
    Scratch pending_scratch_;
};

}  // namespace

void raise_duplicate(const Table &table, const Row &row) {
    const bool has_null_key = std::ranges::all_of(table.key.columns(), [&](int column) { return row.nulls[column]; });
    ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
            errmsg("source has more than one row for a key of table \"%s\"", table.name),
            errdetail("Key %s is duplicated.", table.show_key(row)),
            has_null_key ? errhint("If these are empty rows, leave them out with WHERE %s IS NOT NULL.",
                                   table.shape.quoted(table.key.columns()[0]))
                         : errhint("Remove the duplicates, or use duplicates => 'last'."));
}

void match_keys(Job &job, Target &target, ChangeSet &changes, const Sides &sides, Run &run, Decide decide) {
    changes.explaining_errors([&] { Matcher(job, target, changes, sides, run, decide).match_all(); });
    target.progress.spilled |= sides.incoming.spilled() || sides.stored.spilled();
}

}  // namespace mh
