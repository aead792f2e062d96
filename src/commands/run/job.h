// What the stages of one call of merge() or load() share.
#pragma once

#include "commands/report.h"
#include "commands/run/column_plan.h"
#include "store/change_set.h"

namespace mh {

struct Job {
    Job(const Table &described, const RunArguments &given, Source &opened, const ColumnPlan &planned,
        const ResultSet *results);

    // Hands on the source's rows. Each is tagged with its place in the source, or in an archive with its snapshot's
    // time.
    void read_source(Target &target, BlockHandler handle);
    bool needs_source_order() const;
    // Runs `decide`, which adds edits, and writes them.
    void change(Target &target, FunctionRef<void(ChangeSet &)> decide) const;
    const RowCodec &source_codec() const { return packer.codec(); }
    Array<Claim> claims_of(PackedRows rows) const;

    const Table &table;
    const RunArguments &arguments;
    Source &source;
    const ColumnPlan &plan;
    Packer packer;
    RowCodec stored_codec;  // like the source's, it starts with the key and the order columns
    Terms terms;
    const Report *report;
};

// Hands on the rows of one run.
using Feed = FunctionRef<void(BlockHandler)>;

}  // namespace mh
