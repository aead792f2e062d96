// Packed rows kept in the order of arrival: in memory up to a limit, then in a temporary file.
#pragma once

#include "base/budget.h"
#include "rows/packed.h"

namespace mh {

// A temporary file that is created on the first write, written and then read, and gone when it is closed.
class SpillFile {
public:
    void write(const void *data, size_t size);
    // The number of bytes read: less than `size` only at the end.
    size_t read(void *data, size_t size);
    void close();
    bool used() const { return used_; }

private:
    MemoryContext owner_ = CurrentMemoryContext;
    BufFile *file_ = nullptr;
    bool used_ = false;
    bool reading_ = false;
};

class RowSpool {
public:
    // What a spool holds beyond its limit, if its rows are small.
    static constexpr size_t buffer_bytes = 96uz * 1024;

    explicit RowSpool(size_t memory_limit) : memory_limit_(memory_limit) {}

    // The result is good until the next call.
    PackedRow &add(const RowCodec &codec, const Row &row, uint64 tag = 0, Marks marks = {}, Bytes trailer = {}) {
        make_room();
        return codec.pack(row, tail_, tag, marks, trailer);
    }
    const PackedRow &add(const PackedRow &row) {
        make_room();
        return tail_.add(row);
    }

    // Each result is good until the next call; null at the end, when the spool is empty again.
    const RowBlock *next_block();
    const PackedRow *next();

    // For a spool that has not spilled. The rows stay where they are until the next is added.
    template <typename Visit>
    void for_each_in_memory(const Visit &visit) const {
        for (size_t block = 0; block <= kept_.size(); ++block) {
            CHECK_FOR_INTERRUPTS();
            for (const PackedRow &row : block < kept_.size() ? kept_[block] : tail_)
                visit(row);
        }
    }
    void discard() {
        while (next_block()) {
        }
    }

    size_t count() const { return put_away_ + tail_.count(); }
    bool spilled() const { return file_.used(); }

private:
    void make_room() {
        constexpr size_t block_bytes = 28uz * 1024;
        if (tail_.size() >= block_bytes)
            put_away_tail();
    }
    void put_away_tail();

    MemoryContext owner_ = CurrentMemoryContext;
    size_t memory_limit_;
    size_t kept_bytes_ = 0;
    size_t put_away_ = 0;
    Array<RowBlock> kept_;
    SpillFile file_;
    RowBlock tail_;

    size_t blocks_read_ = 0;
    RowBlock reading_;
    size_t offset_ = 0;
};

}  // namespace mh
