// The versions of one key, in memory. The rules change them here, as often as they like; emit() then turns the
// difference into edits, one for each row.
#pragma once

#include "versions/edit.h"
#include "versions/terms.h"

namespace mh {

struct Version {
    bool is_stored() const { return handle != Handle::none; }

    Row row;
    Stamps stamps;

    // As the store has it.
    Handle handle = Handle::none;
    Row stored = {};
    Stamps found = {};
    Marks marks = {};

    bool removed = false;
    Array<int> changed = {};
    bool is_complete = false;
    // Its data is no longer what its run wrote, other than by overwriting.
    bool is_revalued = false;
    // The stamps that `row` holds, if it is a kept version that comes back.
    std::optional<Stamps> restored = {};
    // The last run that changed it. If that is more than closing it, the old row is kept.
    Run *touched_by = nullptr;
    uint64 turn = 0;

    Outcome outcome = {};
    Row replaced = {};
    const Version *predecessor = nullptr;
};

class Timeline {
public:
    Timeline(Terms &terms, EditSink &sink) : terms_(terms), table_(terms.table), sink_(sink) {}

    // The store shows as many of the key's versions as the rule needs, in any order, and then calls sort().
    Version &add_stored(const Row &row, Handle handle, Marks marks = {});
    void sort();
    std::optional<Row> last_delete;
    bool is_deleted_since(const Row &row) const { return last_delete && table_.order.compare(row, *last_delete) <= 0; }

    std::span<Version *const> versions() const { return versions_; }
    // The current one, if any is.
    Version *last() const;

    Version &open(const Row &row, bool is_complete, const Span &span, Run &run);
    Version &open_tombstone(const Row &last_values, const Span &span, Run &run);
    Version &restore(const Row &row, const Stamps &stamps);
    // Ends a current version. A range cannot be empty, so one that would be goes, and its successor takes its row.
    void close(Version &version, Moment end, Run &run);
    void move(Version &version, const Span &span, Run &run);
    void remove(Version &version, Run *keeping);
    // These return whether any value differed. Only the second keeps the old ones.
    bool overwrite(Version &version, const Row &values, Columns columns);
    bool revalue(Version &version, const Row &values, Columns columns, Run &run);
    // Lets a stored version stand for a new one, so that facts can go on pointing at it.
    void pass_on(Version &from, Version &to, Run &run);
    void renumber(Run &run);

    // Each counts the action, and reports it.
    Action note(Run &run, Action action, Version &shown, const Version *old);
    Action note_end(Run &run, Action action, Version &ended);

    void remember_delete(const Row &row, const Run &run, bool ends_a_version);
    // Whether the kept rows are to get the overwrite_all values of the last version.
    bool overwrites_kept = false;
    EditSink &sink() const { return sink_; }

    void emit();

private:
    Version *emptied_at(Moment start) const;
    void settle(Version &version) const;
    void take_turns() const;
    void emit(Version &version);
    void report_now(Version &version) const;

    Terms &terms_;
    const Table &table_;
    EditSink &sink_;
    Array<Version *> versions_;
    const Version *last_inserted_ = nullptr;
};

}  // namespace mh
