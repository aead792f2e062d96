// Rows as flat bytes. One format serves sorting, spilling and fingerprints; it is never stored beyond a call.
#pragma once

#include "rows/row.h"

namespace mh {

// After this header come a NULL bitmap and the values, both as in a heap tuple and padded with zeros to 8 bytes. Equal
// content therefore means equal values.
struct PackedRow {
    uint32 bytes;
    uint32 key_hash;
    uint64 tag;  // a source row's place in the source, or a stored row's Location
    uint64 flags;

    size_t size() const { return bytes; }
    const char *content() const { return reinterpret_cast<const char *>(this + 1); }
    size_t content_size() const { return size() - sizeof(PackedRow); }
};

// A view of packed rows that lie one after another.
struct PackedRows {
    struct Iterator {
        char *position;
        PackedRow &operator*() const { return *reinterpret_cast<PackedRow *>(position); }
        void operator++() { position += (**this).size(); }
        bool operator==(const Iterator &) const = default;
    };

    Iterator begin() const { return {data}; }
    Iterator end() const { return {data + size}; }

    char *data;
    size_t size;
};

// Their owner. Adding a row may move the others.
class RowBlock {
public:
    PackedRows rows() const { return {data_, size_}; }
    PackedRows::Iterator begin() const { return rows().begin(); }
    PackedRows::Iterator end() const { return rows().end(); }
    const PackedRow &at(size_t offset) const { return *PackedRows::Iterator{data_ + offset}; }
    size_t size() const { return size_; }
    size_t count() const { return count_; }
    bool empty() const { return size_ == 0; }

    const PackedRow &add(const PackedRow &row);
    void clear() { size_ = count_ = 0; }
    // Clears it, and leaves the first `bytes` to the caller.
    void restart_after(size_t bytes);
    void release();

private:
    friend class RowCodec;
    friend class RowSpool;

    // Where the next row starts, with room for `bytes`.
    char *room(size_t bytes) {
        if (size_ + bytes > capacity_)
            grow(size_ + bytes);
        return data_ + size_;
    }
    void grow(size_t needed);

    MemoryContext owner_ = CurrentMemoryContext;
    char *data_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
    size_t count_ = 0;
};

// What packing does with a value that is out of line or compressed.
enum class Toast : uint8 { keep, fetch, expand };

// Packs some columns of a shape.
class RowCodec {
public:
    // The values are laid out in the order of `layout`, if that is given: the same columns in another order.
    RowCodec(const Shape &shape, Columns columns, Toast toast, Columns layout = {});

    // For the value at this place of the layout.
    void set_toast(size_t place, Toast toast) { fields_[place].toast = toast; }

    Columns columns() const { return columns_; }
    PackedRow &pack(const Row &row, RowBlock &block, uint64 tag = 0, uint64 flags = 0) const;
    // The same for a tuple whose first `size` bytes of values have this layout and nothing out of line.
    PackedRow &pack(HeapTuple tuple, size_t size, RowBlock &block) const;

    // The values point into `packed`.
    void unpack(const PackedRow &packed, const Row &row) const { unpack_fields(fields_, packed, row); }
    // At least the first `count` of columns().
    void unpack_first(size_t count, const PackedRow &packed, const Row &row) const {
        unpack_fields({fields_.begin(), fields_needed_[count]}, packed, row);
    }

private:
    struct Field {
        int column;
        int16 length;
        uint8 alignment;
        bool by_value;
        bool packable;
        Toast toast;
    };

    static const varlena *untoasted(Toast toast, const varlena *value);
    char *start_without_nulls(char *start) const;
    static PackedRow &finish(char *start, char *end, RowBlock &block, uint64 tag, uint64 flags);
    void unpack_fields(std::span<const Field> fields, const PackedRow &packed, const Row &row) const;

    Array<int> columns_;
    Array<Field> fields_;
    std::span<size_t> fields_needed_;
    std::span<uint64> no_nulls_;
    size_t fixed_bytes_;  // room for all but long values
};

}  // namespace mh
