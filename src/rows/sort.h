// Sorts packed rows by their first columns and then their tag, spilling beyond a memory limit. Unlike tuplesort, it
// moves only pointers and can prefetch the rows that they lead to, which makes it several times as fast.
#pragma once

#include "rows/order.h"
#include "rows/spool.h"

namespace mh {

struct SortItem {
    uint64 prefix;  // decides the order wherever it differs
    const PackedRow *row;
};

class RowSort {
public:
    RowSort(const Shape &shape, const RowCodec &codec, size_t sorted_columns, size_t memory_limit);

    void limit_memory(size_t bytes) { memory_limit_ = bytes; }

    void add(const PackedRow &row) { note(unsorted_.add(row)); }
    void add(const Row &row, uint64 tag, Marks marks = {}, Bytes trailer = {}) {
        note(unsorted_.add(codec_, row, tag, marks, trailer));
    }

    // Each result is good until the next call. Null at the end, when the sort is empty again.
    const PackedRow *next();

    // Of the rows ever added.
    int64 count() const { return count_; }
    bool spilled() const { return spilled_; }

private:
    using Item = SortItem;
    // Sorted rows in a file.
    struct Tape {
        Item head;
        RowSpool *rows;
        int times_merged;
    };

    void note(const PackedRow &added);
    Item item_of(const PackedRow &row) const;
    bool is_before(const Item &left, const Item &right) const;

    void sort_in_memory();
    bool is_sorted(std::span<const Item> items) const;
    void sort_by_comparing(std::span<Item> items) const;
    void sort_by_guess(std::span<Item> items, size_t column, size_t offset) const;
    const PackedRow *next_in_memory();

    void spill();
    void start_merge(size_t first_tape);
    const PackedRow *next_merged(size_t first_tape);

    MemoryContext owner_ = CurrentMemoryContext;
    const Shape &shape_;
    const RowCodec &codec_;
    Columns sorted_;
    size_t memory_limit_;
    const RowOrder *order_ = nullptr;
    Array<OrderPrefix> prefixes_;
    std::array<Row, 2> compared_;

    RowSpool unsorted_{SIZE_MAX};
    size_t bytes_ = 0;
    size_t largest_row_ = 0;
    Array<Item> items_;
    size_t items_read_ = 0;

    Array<Tape> tapes_;
    bool head_was_read_ = false;

    int64 count_ = 0;
    bool reading_ = false;
    bool spilled_ = false;
};

}  // namespace mh
