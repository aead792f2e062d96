// Rows as arrays of values, and the columns that they have.
#pragma once

#include "base/text.h"

namespace mh {

// A column is its position in the table's tuple descriptor, from 0.
constexpr int no_column = -1;
using Columns = std::span<const int>;

inline bool contains(Columns columns, int column) { return std::ranges::contains(columns, column); }

inline Array<int> concatenated(std::initializer_list<Columns> parts) {
    Array<int> columns;
    for (const Columns part : parts)
        for (const int column : part)
            if (column != no_column && !contains(columns, column))
                columns.push(column);
    return columns;
}

template <typename Test>
Array<int> columns_where(Columns columns, const Test &test) {
    Array<int> found;
    for (const int column : columns)
        if (test(column))
            found.push(column);
    return found;
}

inline Array<int> without(Columns columns, Columns left_out) {
    return columns_where(columns, [&](int column) { return !contains(left_out, column); });
}

// A view: it owns neither the arrays nor what their values point to.
struct Row {
    Datum *values = nullptr;
    bool *nulls = nullptr;

    void set(int column, Datum value) const {
        values[column] = value;
        nulls[column] = false;
    }
    void set_null(int column) const { nulls[column] = true; }
    void copy(int column, const Row &from, int from_column) const {
        values[column] = from.values[from_column];
        nulls[column] = from.nulls[from_column];
    }
    void copy(Columns columns, const Row &from) const {
        for (const int column : columns)
            copy(column, from, column);
    }
    // Takes the values that `from` holds one after another, starting at `first`.
    void scatter(Columns columns, Row from, int first) const {
        const Row to = *this;
        for (const int column : columns)
            to.copy(column, from, first++);
    }
    // The reverse: puts these columns of `from` one after another.
    void gather(Columns columns, const Row &from) const {
        int position = 0;
        for (const int column : columns)
            copy(position++, from, column);
    }
};

inline Row null_row(int width) {
    auto *values = static_cast<Datum *>(palloc(width * (sizeof(Datum) + sizeof(bool))));
    const Row row = {values, reinterpret_cast<bool *>(values + width)};
    std::fill_n(row.values, width, 0);
    std::fill_n(row.nulls, width, true);
    return row;
}

inline Row row_of(TupleTableSlot *slot) {
    slot_getallattrs(slot);
    return {slot->tts_values, slot->tts_isnull};
}

// Of a composite value.
inline Row fields_of(Datum value, TupleDesc descriptor) {
    HeapTupleData tuple = {};
    tuple.t_data = DatumGetHeapTupleHeader(value);
    tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
    const Row row = null_row(descriptor->natts);
    heap_deform_tuple(&tuple, descriptor, row.values, row.nulls);
    return row;
}

// The position of `name`, or no_column. Null entries are skipped.
int match_name_exactly(Names names, const char *name);
// Or else that of the only name that differs from it by case.
int match_name(Names names, const char *name);

class Shape {
public:
    explicit Shape(TupleDesc descriptor);

    TupleDesc descriptor() const { return descriptor_; }
    int width() const { return descriptor_->natts; }
    const FormData_pg_attribute &operator[](int column) const { return *TupleDescAttr(descriptor_, column); }
    bool exists(int column) const { return column >= 0 && column < width() && names_[column]; }
    bool holds_no_null(int column) const { return compat::holds_no_null(descriptor_, column); }
    const char *name(int column) const { return names_[column]; }
    const char *quoted(int column) const { return quoted_[column]; }
    int find(const char *name) const { return match_name(names_, name); }
    int find_exactly(const char *name) const { return match_name_exactly(names_, name); }

    Row new_row() const { return null_row(width()); }
    // Its own arrays, but the same values.
    Row copy_of(const Row &row) const;
    // The quoted names, with commas, each after `prefix`.
    const char *list(Columns columns, const char *prefix = "") const;
    // A descriptor of these columns alone, with room for `extra` more.
    TupleDesc describe(Columns columns, int extra = 0) const;
    // For messages: (id, region)=(1, east).
    const char *show(Columns columns, const Row &row) const;

private:
    TupleDesc descriptor_;
    Array<const char *> names_;
    Array<const char *> quoted_;
};

// Locks the table for reading.
Shape shape_of(Oid table);

}  // namespace mh
