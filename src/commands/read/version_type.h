// Finds the registered table behind a row type: that of the table, of one of its partitions, or of a view over it.
#pragma once

#include "table/table.h"

namespace mh {

// Of a call's first argument. A record knows its type only when it has a value.
inline Oid row_type_of(FunctionCallInfo call) {
    const Oid declared = get_fn_expr_argtype(call->flinfo, 0);
    return declared == RECORDOID ? HeapTupleHeaderGetTypeId(DatumGetHeapTupleHeader(call->args[0].value)) : declared;
}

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
