// The caller's source: checked and described first, then read once.
#pragma once

#include "run/arguments.h"

namespace mh {

class Source {
public:
    // Statements that are prepared after this one must be run before read().
    explicit Source(const RunArguments &arguments);

    int width() const { return width_; }
    const FormData_pg_attribute &operator[](int position) const { return *TupleDescAttr(descriptor_, position); }
    const char *name(int position) const { return NameStr((*this)[position].attname); }
    bool is_read_by_delete_when(int position) const { return contains(read_by_delete_when_, position); }
    // For messages: (id)=(1), in the source's own types.
    const char *show(Columns positions, const Row &row) const { return Shape(descriptor_).show(positions, row); }

    bool has_delete_when() const { return has_delete_when_; }
    // Whether delete_when holds for a row that read() gave.
    bool is_delete(const Row &row) const { return has_delete_when_ && DatumGetBool(row.values[width_]); }
    void read(bool in_parallel, SlotHandler handle) { statement_.in_parallel(in_parallel).read_slots(handle); }

private:
    bool has_delete_when_;
    Statement statement_;
    TupleDesc descriptor_;
    int width_;
    Array<int> read_by_delete_when_;
};

}  // namespace mh
