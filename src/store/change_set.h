// The changes of one call: collected first, then written kind by kind. Rows leave before others take their place, so
// no unique index sees both at once.
#pragma once

#include "commands/report.h"
#include "rows/sort.h"
#include "rows/spool.h"
#include "store/generated.h"
#include "store/heap/direct_writer.h"

namespace mh {

struct ChangeOptions {
    int64 run = 0;
    Columns provided;  // the data columns that the source has, in table order
    Columns carried;   // those that a new version takes over from the old one
    const ResultSet *results = nullptr;
    bool dry_run = false;
};

// What the report says of a change, beside the Action in its lowest byte.
enum ChangeFlag : uint64 {
    silent = static_cast<uint64>(Action::unchanged),
    replaces_previous_insert = 1 << 8,  // its old row is not stored yet
    expires_at_once = 1 << 9,
};

constexpr uint64 reported_as(Action action) { return static_cast<uint64>(action); }

class ChangeSet {
public:
    ChangeSet(Target &target, const ChangeOptions &options);

    void remove(Handle handle, uint64 flags) { removals_.add(no_values_, tag_of(handle), {}, bytes_of(flags)); }
    // Writes the layout's end columns.
    void set_end(const Row &row, Handle handle, uint64 flags) { ends_.add(row, tag_of(handle), {}, bytes_of(flags)); }
    // `row` has the provided columns.
    void overwrite(const Row &row, Columns changed, Handle handle, uint64 flags);
    // `row` has the provided and the history columns; with `carrying`, the carried ones too.
    void insert(const Row &row, bool carrying, Handle predecessor, uint64 flags);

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
    DirectWriter &direct_writer();
    void write_directly();
    void write_steps(Writer writer);
    void write_step(Writer writer, CmdType operation, const RowCodec &codec, Columns assigned,
                    FunctionRef<const PackedRow *()> next);
    const Row &old_row(Handle handle);
    void report_written(const PackedRow &change, const Row &stored);

    void blame_concurrent_insert(ErrorData &error) const;

    MemoryContext owner_ = CurrentMemoryContext;
    Target &target_;
    const Table &table_;
    ChangeOptions options_;
    Row no_values_;
    RowCodec removal_codec_;
    RowCodec end_codec_;
    RowCodec overwrite_codec_;
    RowCodec insert_codec_;
    RowCodec carrying_codec_;
    RowSort removals_;
    RowSort ends_;
    RowSort overwrites_;
    RowSpool inserts_;
    RowSpool carrying_inserts_;
    std::span<bool> overwritten_;
    bool writes_early_ = false;
    DirectWriter *direct_writer_ = nullptr;

    Report *report_ = nullptr;
    GeneratedColumns *virtual_columns_ = nullptr;
    RowCodec *data_codec_ = nullptr;
    RowBlock previous_insert_;
    Row old_row_;
    Scratch scratch_;
};

}  // namespace mh
