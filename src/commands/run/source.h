// The caller's source: checked and described first, then read once.
#pragma once

#include "commands/run/arguments.h"
#include "store/reader.h"

namespace mh {

class Source {
public:
    // Statements that are prepared after this one must be run before read().
    explicit Source(const RunArguments &arguments);

    int width() const { return width_; }
    const FormData_pg_attribute &operator[](int position) const { return *TupleDescAttr(descriptor_, position); }
    const char *name(int position) const { return NameStr((*this)[position].attname); }
    bool is_read_by_delete_when(int position) const { return contains(read_by_delete_when_, position); }
    // After the columns comes the value of delete_when, if there is one.
    TupleDesc descriptor() const { return descriptor_; }
    int delete_when_position() const { return has_delete_when_ ? width_ : no_column; }

    bool read(Packer &packer, bool in_parallel, BlockHandler handle) {
        return read_packed(statement_, packer, in_parallel, handle);
    }

private:
    bool has_delete_when_;
    Statement statement_;
    TupleDesc descriptor_;
    int width_;
    Array<int> read_by_delete_when_;
};

}  // namespace mh
