#include "commands/run/matcher.h"

#include "commands/run/classifier.h"
#include "store/lookup.h"

namespace mh {
namespace {

// How much may wait to be written and still be in the processor's cache: keys that were looked up, with their pages,
// and new rows.
constexpr size_t keys_in_cache = 32;
constexpr size_t rows_in_cache = 2048;

// Steps through sorted rows a key at a time, standing on the last row of each.
class KeyCursor {
public:
    KeyCursor(const Table &table, const RowCodec &codec, RowSort &rows)
        : row(table.shape.new_row()),
          table_(table),
          codec_(codec),
          rows_(rows),
          ahead_row_(table.shape.new_row()),
          ahead_(rows.next()) {
        advance();
    }

    void advance() {
        packed = nullptr;
        repeats = false;
        while (ahead_) {
            if (packed) {
                codec_.unpack_first(table_.key.columns().size(), *ahead_, ahead_row_);
                if (table_.key.compare(row, ahead_row_) != 0)
                    return;
                repeats = true;
            }
            copy_.clear();
            packed = &copy_.add(*ahead_);
            codec_.unpack(*packed, row);
            ahead_ = rows_.next();
        }
    }

    const PackedRow *packed = nullptr;  // null at the end
    Row row;
    bool repeats = false;

private:
    const Table &table_;
    const RowCodec &codec_;
    RowSort &rows_;
    RowBlock copy_;
    Row ahead_row_;
    const PackedRow *ahead_;
};

class Matcher {
public:
    Matcher(RunState &run, Candidates &candidates)
        : run_(run),
          table_(run.table),
          classifier_(run),
          looks_up_current_(!candidates.stored_is_complete),
          looks_up_last_(classifier_.needs_last_version() && (looks_up_current_ || run.target.estimate_rows() > 0)),
          source_(table_, run.source_codec, candidates.incoming),
          stored_(table_, run.stored_codec, candidates.stored) {
        // With no stored candidate nothing is missing, so the guard has nothing to refuse.
        if (stored_.packed || (looks_up_current_ && table_.indexes.keys_can_collide))
            return;
        // Skipped NULLs are shown to their domains, whose checks may not run in parallel mode.
        const bool only_inserts = !looks_up_current_ && !looks_up_last_ && !run.arguments.skip_nulls;
        run.changes.allow_early_writes(only_inserts ? candidates.incoming.count() : 0);
    }

    void match_all() {
        while (source_.packed || stored_.packed)
            scratch_.use([&] { match_next(); });
        look_up_pending();
    }

private:
    void match_next() {
        const int order = !source_.packed ? 1 : !stored_.packed ? -1 : table_.key.compare(source_.row, stored_.row);
        const bool has_source = order <= 0;
        const bool has_stored = order >= 0;
        const bool is_echoed = has_stored && (stored_.packed->marks.has(Mark::echoed));
        if (has_stored && stored_.repeats)
            raise_two_current_rows(stored_.row);
        if (has_source && (source_.repeats || is_echoed) && run_.arguments.duplicates == Duplicates::error)
            raise_duplicate();

        if (is_echoed && (!has_source || table_.order.compare(source_.row, stored_.row) < 0)) {
            run_.count(Action::unchanged);
        } else if (!has_source) {
            if (stored_.packed->marks.has(Mark::in_scope))
                classifier_.missing(stored_.row, stored_.packed->handle());
        } else if (has_stored) {
            classifier_.matched(source_.row, source_.packed->marks, stored_.row, stored_.packed->handle());
        } else if (looks_up_current_ || looks_up_last_) {
            pending_.add(*source_.packed);
            if (is_full_batch(pending_) || (run_.changes.writes_early() && pending_.count() == keys_in_cache)) {
                look_up_pending();
                run_.changes.write_so_far();
            }
        } else {
            classifier_.unmatched(source_.row, source_.packed->marks, nullptr);
            if (++unmatched_ % rows_in_cache == 0)
                run_.changes.write_so_far();
        }
        if (has_source)
            source_.advance();
        if (has_stored)
            stored_.advance();
    }

    void look_up_pending() {
        Array<const PackedRow *> keys;
        for (const PackedRow &row : pending_)
            keys.push(&row);
        const Row source = table_.shape.new_row();
        // Classifies each key that the search finds, and leaves the others in `keys`.
        const auto search = [&](const Search &how, FunctionRef<void(Marks, const Row &, Handle)> classify) {
            const auto found = make_zeroed<bool>(keys.size());
            look_up(run_.target, how, run_.source_codec, keys, [&](size_t key, const Row &stored, Handle handle) {
                if (std::exchange(found[key], true))
                    raise_two_current_rows(stored);
                run_.source_codec.unpack(*keys[key], source);
                classify(keys[key]->marks, stored, handle);
            });
            Array<const PackedRow *> left;
            for (size_t key = 0; key < keys.size(); ++key)
                if (!found[key])
                    left.push(keys[key]);
            keys = left;
        };

        const Columns columns = run_.stored_codec.columns();
        if (looks_up_current_)
            search({Search::current_rows, columns}, [&](Marks flags, const Row &stored, Handle handle) {
                classifier_.matched(source, flags, stored, handle);
            });
        if (looks_up_last_ && !keys.empty())
            for (const char *among : start_conditions())
                search({Search::versions, columns, nullptr, latest_first(), among},
                       [&](Marks flags, const Row &last, Handle) { classifier_.unmatched(source, flags, &last); });
        for (const PackedRow *key : keys) {
            run_.source_codec.unpack(*key, source);
            classifier_.unmatched(source, key->marks, nullptr);
        }
        pending_.clear();
    }

    // Versions of zero length share their start, so all else that grows with each version follows.
    const char *latest_first() const {
        Array<int> columns =
            table_.layout.columns({valid_from_stamp, valid_to_stamp, version_stamp, run_stamp, closed_run_stamp});
        columns.append(table_.order.columns());
        return join(columns, ", ", [&](int column) {
            return psprintf("%s DESC%s", table_.shape.quoted(column),
                            column == table_.layout.column(valid_from_stamp) ? "" : " NULLS LAST");
        });
    }

    // The index has NULL as the latest start, and it means the earliest; so those versions are searched apart.
    Array<const char *> start_conditions() const {
        const Layout &layout = table_.layout;
        if (!layout.has(valid_from_stamp) || table_.shape[layout.column(valid_from_stamp)].attnotnull)
            return {nullptr};
        return {psprintf("%s IS NOT NULL", layout.quoted(valid_from_stamp)),
                psprintf("%s IS NULL", layout.quoted(valid_from_stamp))};
    }

    bool has_null_key(const Row &row) const {
        return std::ranges::all_of(table_.key.columns(), [&](int column) { return row.nulls[column]; });
    }

    [[noreturn]] void raise_duplicate() const {
        ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
                errmsg("source has more than one row for a key of table \"%s\"", table_.name),
                errdetail("Key %s is duplicated.", table_.show_key(source_.row)),
                has_null_key(source_.row)
                    ? errhint("If these are empty rows, leave them out with WHERE %s IS NOT NULL.",
                              table_.shape.quoted(table_.key.columns()[0]))
                    : errhint("Remove the duplicates, or use duplicates => 'last'."));
    }

    [[noreturn]] void raise_two_current_rows(const Row &row) const {
        ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
                errmsg("table \"%s\" has two current rows for a key", table_.name),
                errdetail("Key %s is duplicated.", table_.show_key(row)),
                errhint("Close or delete all but one of them; merge_history.verify() lists such keys."));
    }

    RunState &run_;
    const Table &table_;
    Classifier classifier_;
    bool looks_up_current_;
    bool looks_up_last_;
    KeyCursor source_;
    KeyCursor stored_;
    RowBlock pending_;
    size_t unmatched_ = 0;
    Scratch scratch_;
};

}  // namespace

void match(RunState &run, Candidates &candidates) {
    run.changes.explaining_errors([&] { Matcher(run, candidates).match_all(); });
    run.target.progress.spilled |= candidates.incoming.spilled() || candidates.stored.spilled();
}

}  // namespace mh
