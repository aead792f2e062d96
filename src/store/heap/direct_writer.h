// Writes through the table access method, as COPY does.
#pragma once

#include "store/heap/index_workers.h"
#include "store/writer.h"

namespace mh {

// Keeps the table's indexes open from one step to the next. To a partitioned table it can write no inserts.
class DirectWriter {
public:
    explicit DirectWriter(Target &target);

    // Before the first step, if no other will follow the inserts. They all assign `provided`. If they are many,
    // parallel workers then take over some indexes, and the caller may be in parallel mode until close(). It may
    // handle the table's values there, but evaluate no default and run no statement.
    void expect_inserts(int64 count, Columns provided);

    void write(const WriteStep &step);
    void close() const;

private:
    struct Default {
        bool prepared;
        ExprState *value;  // null for NULL
    };

    void turn_to(size_t partition);
    void expect_updates(const WriteStep &step) const;
    void delete_all(const WriteStep &step);
    void update_all(const WriteStep &step);
    void insert_all(const WriteStep &step);
    void insert_batch(const WriteStep &step);
    ExprState *default_of(int column);
    TupleTableSlot *slot(size_t number);
    void form(TupleTableSlot *filled) const;
    void finish(const WriteStep &step, const PackedRow &packed, TupleTableSlot *stored);
    void count_written();
    void check(TM_Result result) const;

    Target &target_;
    const Shape &shape_;
    EState *state_;
    Array<ResultRelInfo *> results_;  // by partition
    Relation relation_ = nullptr;
    ResultRelInfo *result_ = nullptr;
    BulkInsertState bulk_ = nullptr;
    Scratch scratch_;
    Array<TupleTableSlot *> slots_;
    std::span<Default> defaults_;
    Array<int> defaulted_;
    Row given_;
    RowBlock batch_;
    XLogRecPtr announced_ = InvalidXLogRecPtr;
    IndexWorkers *workers_ = nullptr;
    bool inserts_in_parallel_mode_ = false;
};

}  // namespace mh
