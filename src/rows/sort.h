// Sorts packed rows by their first columns and then their tag, spilling beyond a memory limit. Read once.
#pragma once

#include "rows/packed.h"

namespace mh {

class RowSort {
public:
    RowSort(const Shape &shape, const RowCodec &codec, size_t sorted_columns, size_t memory_limit);

    // Has an effect only before the first row.
    void limit_memory(size_t bytes) { memory_limit_ = bytes; }

    void add(const PackedRow &row);
    void add(const Row &row, uint64 tag, uint64 flags) {
        buffer_.clear();
        add(codec_.pack(row, buffer_, tag, flags));
    }

    // Each result is good until the next call; null at the end, when memory and files are given back.
    const PackedRow *next();

    int64 count() const { return count_; }
    bool spilled() const { return spilled_; }

private:
    void begin();

    MemoryContext owner_ = CurrentMemoryContext;
    const Shape &shape_;
    const RowCodec &codec_;
    Columns sorted_;
    size_t memory_limit_;
    RowBlock buffer_;
    Row keys_;
    Tuplesortstate *sort_ = nullptr;
    TupleTableSlot *in_ = nullptr;
    TupleTableSlot *out_ = nullptr;
    int64 count_ = 0;
    bool reading_ = false;
    bool spilled_ = false;
};

}  // namespace mh
