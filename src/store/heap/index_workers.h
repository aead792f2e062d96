// Parallel workers that make the entries of some indexes for rows that this process has written. Each index belongs to
// one worker. The backend allows no update, delete or nextval while workers run, so until start() the rows only wait.
#pragma once

#include "rows/spool.h"
#include "store/heap/index_entries.h"
#include "store/heap/workers.h"

namespace mh {

class IndexWorkers {
public:
    IndexWorkers(Relation table, std::span<const Oid> indexes, size_t memory_limit);

    void expect_updates(const WriteStep &step) { unchanged_ = entries_.indexes_churned_by(step); }
    // `row` was just written, and has all its values.
    void add(TupleTableSlot *row, EState *state, CmdType operation);
    // Enters parallel mode, if any worker is to be had.
    void start();
    bool running() const { return workers_ != nullptr; }
    // Returns when every entry is made, and tells whether workers made them.
    bool finish();

private:
    void send_to_all(PackedRows rows) const;

    MemoryContext owner_ = CurrentMemoryContext;
    Relation table_;
    Array<Oid> indexes_;
    IndexEntries entries_;
    RowSpool waiting_;
    RowBlock recent_;
    uint64 unchanged_ = 0;
    bool started_ = false;
    Workers *workers_ = nullptr;
};

// What a worker runs.
void maintain_indexes(dsm_segment *segment, shm_toc *contents);

}  // namespace mh
