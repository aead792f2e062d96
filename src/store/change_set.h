// Applies the edits of one call: collected first, then written kind by kind. Rows leave before others take their
// place, so no unique index sees both at once.
#pragma once

#include "rows/sort.h"
#include "store/companion_rows.h"
#include "store/foreign_keys.h"
#include "store/heap/direct_writer.h"
#include "versions/edit.h"

namespace mh {

// Either row may be null. `new_row_is_stored` tells whether it has its generated columns.
using Reporter = FunctionRef<void(int64 run, Action, const Row *old_row, const Row *new_row, bool new_row_is_stored)>;

struct ChangeOptions {
    const RowCodec &stored_codec;  // of the columns that the edits of stored rows have
    Columns provided = {};         // the data columns that every opened row has
    Columns carried = {};          // those that a complete one has too
    Reporter report = {};
    bool dry_run = false;
    bool has_sequences = false;  // whether an outcome can follow the previous insert
};

class ChangeSet final : public EditSink {
public:
    ChangeSet(Target &target, const ChangeOptions &options);

    void apply(const Edit &edit) override;
    void remember(Companion companion, const Row &row, ColumnSet skips, const LoggedRun &run) override;
    void overwrite_kept(const Row &row) override;
    bool reports() const override { return static_cast<bool>(options_.report); }
    void report(int64 run, Action action, const Row *old_row, const Row *new_row) override {
        options_.report(run, action, old_row, new_row, false);
    }

    // Whether a removal needs the row's values, and locks it.
    bool checks_foreign_keys() { return foreign_keys().any(); }
    int64 removed() const { return removals_.count(); }

    // Where the writer allows, write_so_far() then writes a few changes at a time, while their pages are in the
    // processor's cache. For a caller whose changes can go in any order of keys.
    // If `only_inserts` is not 0, about so many inserts and nothing else will come, and parallel mode may begin.
    void allow_early_writes(int64 only_inserts);
    bool writes_early() const { return writes_early_; }
    void write_so_far();
    void write();
    // Says what an error of writing means. One of an early write can arrive at any time until write().
    void explaining_errors(Work body) const;

private:
    ForeignKeys &foreign_keys();
    Bytes trailer_of(const Edit &edit) const;
    DirectWriter &direct_writer();
    void write_target();
    void write_directly();
    void write_steps(Writer writer);
    void write_step(Writer writer, WriteStep step);
    void write_nothing(const WriteStep &step) const;
    void report_written(const PackedRow &change, const Row &stored);
    void blame_concurrent_insert(ErrorData &error) const;

    MemoryContext owner_ = CurrentMemoryContext;
    Target &target_;
    const Table &table_;
    ChangeOptions options_;
    RowCodec removal_codec_;
    RowCodec end_codec_;
    RowCodec insert_codec_;
    RowCodec complete_codec_;
    RowSort removals_;
    RowSort ends_;
    RowSort rewrites_;
    RowSort rewrites_in_turn_;
    RowSpool restores_;
    RowSpool complete_inserts_;
    RowSpool inserts_;
    ColumnSet rewritten_;
    CompanionWriter companions_;
    ForeignKeys *foreign_keys_ = nullptr;

    bool writes_early_ = false;
    bool is_rewriting_ = false;
    DirectWriter *direct_writer_ = nullptr;
    RowBlock previous_insert_;
};

}  // namespace mh
