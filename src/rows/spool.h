// Packed rows kept in the order of arrival: in memory up to a limit, then in a temporary file. Read once.
#pragma once

#include "rows/packed.h"

namespace mh {

// A temporary file that is created on the first write, written once and then read once.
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
    explicit RowSpool(size_t memory_limit) : memory_left_(memory_limit) {}

    // The result is good until the next call.
    PackedRow &add(const RowCodec &codec, const Row &row, uint64 tag = 0, uint64 flags = 0) {
        make_room();
        return codec.pack(row, tail_, tag, flags);
    }
    void add(const PackedRow &row) {
        make_room();
        tail_.add(row);
    }

    // Each result is good until the next call; null at the end, when memory and file are given back.
    const RowBlock *next_block();
    const PackedRow *next();

    bool spilled() const { return file_.used(); }

private:
    void make_room() {
        constexpr size_t block_bytes = 28 * 1024;
        if (tail_.size() >= block_bytes)
            put_away_tail();
    }
    void put_away_tail();

    MemoryContext owner_ = CurrentMemoryContext;
    size_t memory_left_;
    Array<RowBlock> kept_;
    SpillFile file_;
    RowBlock tail_;

    size_t blocks_read_ = 0;
    RowBlock reading_;
    size_t offset_ = 0;
};

}  // namespace mh
