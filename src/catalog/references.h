// The types table_ref and column_ref. What is gone is written as "-", and an unknown name is read as gone.
#pragma once

#include "rows/row.h"

namespace mh {

Oid read_table_ref(const char *text);
const char *write_table_ref(Oid table);

Datum read_column_ref(const char *text);
const char *write_column_ref(Datum reference);
// Null if the column is gone.
const char *column_ref_name(Datum reference);

// A position that no table has, for a column that was dropped before a dump.
constexpr int lost_column = MaxHeapAttributeNumber;

// `numbers` has each column's new position. Those that it has lost are left out.
inline Array<int> renumbered(Columns columns, Columns numbers) {
    Array<int> found;
    for (const int column : columns)
        if (column >= 0 && column < std::ssize(numbers) && numbers[column] != lost_column)
            found.push(numbers[column]);
    return found;
}

Datum column_ref(Oid table, int column);
int column_of(Datum reference);

Datum column_refs(Oid table, Columns columns, Oid array_type);
Array<int> columns_of(Datum references);

}  // namespace mh
