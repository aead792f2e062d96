// Writes through the table access method, as COPY does.
#pragma once

#include "write/index_workers.h"
#include "write/writer.h"

namespace mh {

// Whether that is the same as SQL, for a run that assigns these columns.
bool can_write_directly(const Target &target, Columns assigned);

// Keeps the table's indexes open from one step to the next.
class DirectWriter {
public:
    explicit DirectWriter(Target &target);

    // Before the first step, if no other will follow the inserts. They all assign `provided`. If they are many,
    // parallel workers then take over some indexes, and the caller may be in parallel mode until close().
    void expect_inserts(int64 count, Columns provided);

    void write(const WriteStep &step);
    void close() const;

private:
    struct Default {
        bool prepared;
        Node *expression;
        ExprState *value;  // null for NULL
    };

    List *expressions_of_inserts(Columns provided);
    void delete_all(const WriteStep &step);
    void update_all(const WriteStep &step);
    void insert_all(const WriteStep &step);
    void insert_batch(const WriteStep &step);
    const Default &default_of(int column);
    TupleTableSlot *slot(size_t number);
    void form(TupleTableSlot *filled) const;
    void finish(const WriteStep &step, const PackedRow &packed, TupleTableSlot *stored);
    void count_written();
    void check(TM_Result result) const;

    Target &target_;
    const Shape &shape_;
    Relation relation_;
    EState *state_;
    ResultRelInfo *result_ = make<ResultRelInfo>();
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
