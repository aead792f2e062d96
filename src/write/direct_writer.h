// Writes through the table access method, as COPY does.
#pragma once

#include "write/writer.h"

namespace mh {

// Whether that is the same as SQL, for a run that assigns these columns.
bool can_write_directly(const Target &target, Columns assigned);

// Keeps the table's indexes open from one step to the next.
class DirectWriter {
public:
    explicit DirectWriter(Target &target);

    void write(const WriteStep &step);
    void close() const;

private:
    struct Default {
        bool prepared;
        bool may_read_table;
        ExprState *value;  // null for NULL
    };

    void delete_all(const WriteStep &step);
    void update_all(const WriteStep &step);
    void insert_all(const WriteStep &step);
    void insert_batch(const WriteStep &step);
    const Default &default_of(int column);
    TupleTableSlot *slot(size_t number);
    void form(TupleTableSlot *filled) const;
    void finish(const WriteStep &step, const PackedRow &packed, TupleTableSlot *stored) const;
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
};

}  // namespace mh
