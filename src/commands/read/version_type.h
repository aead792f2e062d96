// Finds the registered table behind a row type: that of the table, of one of its partitions, or of a view over it.
#pragma once

#include "table/table.h"

namespace mh {

class VersionType {
public:
    // In a view that joins several registered tables, it means the one whose `leading` column the view shows.
    VersionType(Oid row_type, Stamp leading, const char *function);

    const Table &table() const { return *table_; }
    // The field of the row type that holds this column of the table.
    const FormData_pg_attribute &field(const char *column) const;

private:
    void trace_view(Stamp leading);

    const char *function_;
    Oid relation_;
    const Table *table_ = nullptr;
    const Shape *shape_ = nullptr;
    Array<const char *> columns_;  // by field: the table's name for it, or null
};

}  // namespace mh
