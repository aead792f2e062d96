#include "catalog/references.h"

namespace mh {
namespace {

constexpr int number_bits = 16;

Oid table_of(Datum reference) { return static_cast<Oid>(reference >> number_bits); }
AttrNumber number_of(Datum reference) { return static_cast<AttrNumber>(reference & 0xffff); }

// The parts of schema.table or schema.table.column; none if there are not that many.
Array<const char *> split_name(const char *text, int expected) {
    List *parts = NIL;
    Array<const char *> names;
    if (SplitIdentifierString(pstrdup(text), '.', &parts) && list_length(parts) == expected)
        for (int part = 0; part < expected; ++part)
            names.push(static_cast<const char *>(list_nth(parts, part)));
    return names;
}

Oid find_table(Names parts) {
    const Oid schema = parts.empty() ? InvalidOid : get_namespace_oid(parts[0], true);
    return OidIsValid(schema) ? get_relname_relid(parts[1], schema) : InvalidOid;
}

}  // namespace

Oid read_table_ref(const char *text) { return find_table(split_name(text, 2)); }

const char *write_table_ref(Oid table) { return get_rel_name(table) ? qualified_name(table) : "-"; }

Datum read_column_ref(const char *text) {
    const Array<const char *> parts = split_name(text, 3);
    const Oid table = find_table(parts);
    const int number = OidIsValid(table) ? get_attnum(table, parts[2]) : InvalidAttrNumber;
    return column_ref(table, number > 0 ? number - 1 : lost_column);
}

const char *write_column_ref(Datum reference) {
    const char *name = column_ref_name(reference);
    return name ? psprintf("%s.%s", qualified_name(table_of(reference)), quote_identifier(name)) : "-";
}

const char *column_ref_name(Datum reference) {
    const char *name = get_attname(table_of(reference), number_of(reference), true);
    // Only a column that is not dropped is found by its name.
    return name && get_attnum(table_of(reference), name) != InvalidAttrNumber ? name : nullptr;
}

Datum column_ref(Oid table, int column) { return (static_cast<Datum>(table) << number_bits) | (column + 1); }

int column_of(Datum reference) { return number_of(reference) - 1; }

Datum column_refs(Oid table, Columns columns, Oid array_type) {
    Array<Datum> references;
    for (const int column : columns)
        references.push(column_ref(table, column));
    return PointerGetDatum(construct_array(references.begin(), static_cast<int>(references.size()),
                                           get_element_type(array_type), sizeof(Datum), true, TYPALIGN_DOUBLE));
}

Array<int> columns_of(Datum references) {
    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(references), 0, nullptr);
    Array<int> columns;
    Datum reference = 0;
    bool null = false;
    while (array_iterate(iterator, &reference, &null))
        columns.push(column_of(reference));
    return columns;
}

}  // namespace mh
