// Rows as flat bytes. One format serves sorting, spilling and fingerprints; it is never stored beyond a call.
#pragma once

#include "rows/column_set.h"
#include "rows/handle.h"

namespace mh {

enum class Mark : uint8 {
    is_delete,     // a source row that meets delete_when, or a remembered delete
    has_skips,     // a source row whose trailer is the set of columns that it leaves as they are
    in_scope,      // a stored row that is missing unless the source has its key
    must_compare,  // a stored row that an equal source row can still change
    echoed,        // a stored row that the source has too, as the first row of its key; that row was dropped
    remembered,    // a row of a companion
    count
};

class Marks {
public:
    Marks() = default;
    Marks(Mark mark) { set(mark); }

    bool has(Mark mark) const { return bits_ >> std::to_underlying(mark) & 1; }
    bool empty() const { return bits_ == 0; }
    bool operator==(const Marks &) const = default;
    void set(Mark mark, bool on = true) { bits_ |= uint8{on} << std::to_underlying(mark); }

private:
    uint8 bits_ = 0;
};

using Bytes = std::span<const std::byte>;

template <typename T>
Bytes bytes_of(const T &value) {
    return std::as_bytes(std::span(&value, 1));
}

// After this header come a NULL bitmap and the values, both as in a heap tuple and padded with zeros to 16 bytes. Equal
// content therefore means equal values. Last comes the trailer, for whatever else its maker wants to keep with the row.
struct PackedRow {
    uint32 bytes;
    uint32 hash;  // of its key; while an archive is read, of all its values
    uint64 tag;   // orders rows of equal values: a source row's place in the source, or a stored row's handle
    uint32 trailer_bytes;
    Marks marks;

    size_t size() const { return bytes; }
    const char *content() const { return reinterpret_cast<const char *>(this + 1); }
    size_t content_size() const { return size() - sizeof(PackedRow) - trailer_bytes; }
    Handle handle() const { return Handle{tag}; }

    template <typename T>
    std::span<T> trailer() const {
        return {reinterpret_cast<T *>(const_cast<char *>(content() + content_size())), trailer_bytes / sizeof(T)};
    }
    ColumnSet skips() const { return marks.has(Mark::has_skips) ? ColumnSet{trailer<uint64>()} : ColumnSet{}; }
};

using Fingerprint = std::array<uint64, 2>;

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
    const Fingerprint *fingerprints = nullptr;  // one for each row, if they were taken on the way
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
    // Makes the trailer of the last row longer, by a multiple of 8 bytes.
    PackedRow &extend(const PackedRow &last, Bytes trailer);
    void clear() { size_ = count_ = 0; }
    // Clears it, and leaves the first `bytes` to the caller.
    void restart_after(size_t bytes);
    // Puts `bytes` in place of all from `offset` on. It is then no longer a run of rows.
    void end_with(size_t offset, Bytes bytes);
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
    PackedRow &pack(const Row &row, RowBlock &block, uint64 tag = 0, Marks marks = {}, Bytes trailer = {}) const;
    // The same for a tuple whose first `size` bytes of values have this layout and nothing out of line.
    PackedRow &pack(HeapTuple tuple, size_t size, RowBlock &block) const;

    // The values point into `packed`.
    void unpack(const PackedRow &packed, const Row &row) const { unpack_fields(fields_, packed, row); }
    Row unpacked(const PackedRow &packed) const {
        const Row row = null_row(width_);
        unpack(packed, row);
        return row;
    }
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
    static PackedRow &finish(char *start, char *end, RowBlock &block, uint64 tag, Marks marks);
    void unpack_fields(std::span<const Field> fields, const PackedRow &packed, const Row &row) const;

    int width_;
    Array<int> columns_;
    Array<Field> fields_;
    std::span<size_t> fields_needed_;
    std::span<uint64> no_nulls_;
    size_t fixed_bytes_;  // room for all but long values
};

}  // namespace mh
