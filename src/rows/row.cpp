#include "rows/row.h"

extern "C" {
#include "utils/formatting.h"
}

namespace mh {
namespace {

bool equal_but_for_case(const char *left, const char *right) {
    if (pg_strcasecmp(left, right) == 0)
        return true;
    if (pg_is_ascii(left) || pg_is_ascii(right))
        return false;
    return strcmp(str_tolower(left, strlen(left), DEFAULT_COLLATION_OID),
                  str_tolower(right, strlen(right), DEFAULT_COLLATION_OID)) == 0;
}

const char *shortened(const char *text) {
    constexpr int longest = 200;
    const int length = static_cast<int>(strlen(text));
    return length <= longest ? text : psprintf("%.*s...", pg_mbcliplen(text, length, longest), text);
}

}  // namespace

int match_name_exactly(Names names, const char *name) {
    for (int position = 0; position < static_cast<int>(names.size()); ++position)
        if (names[position] && strcmp(names[position], name) == 0)
            return position;
    return no_column;
}

int match_name(Names names, const char *name) {
    int found = match_name_exactly(names, name);
    if (found != no_column)
        return found;
    for (int position = 0; position < static_cast<int>(names.size()); ++position) {
        if (!names[position] || !equal_but_for_case(names[position], name))
            continue;
        if (found != no_column)
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN), errmsg("column name \"%s\" is ambiguous", name),
                    errdetail("It could mean \"%s\" or \"%s\".", names[found], names[position]),
                    errhint("Spell it exactly as one of them."));
        found = position;
    }
    return found;
}

Shape::Shape(TupleDesc descriptor) : descriptor_(CreateTupleDescCopyConstr(descriptor)) {
    for (int column = 0; column < width(); ++column) {
        const char *name = (*this)[column].attisdropped ? nullptr : NameStr((*this)[column].attname);
        names_.push(name);
        quoted_.push(name ? quote_identifier(name) : nullptr);
    }
}

Row Shape::copy_of(const Row &row) const {
    const Row copy = new_row();
    std::copy_n(row.values, width(), copy.values);
    std::copy_n(row.nulls, width(), copy.nulls);
    return copy;
}

const char *Shape::list(Columns columns, const char *prefix) const {
    return join(columns, ", ",
                [&](int column) { return *prefix ? psprintf("%s%s", prefix, quoted(column)) : quoted(column); });
}

TupleDesc Shape::describe(Columns columns, int extra) const {
    TupleDesc described = CreateTemplateTupleDesc(static_cast<int>(columns.size()) + extra);
    AttrNumber number = 0;
    for (const int column : columns)
        TupleDescCopyEntry(described, ++number, descriptor_, static_cast<AttrNumber>(column + 1));
    return described;
}

const char *Shape::show(Columns columns, const Row &row) const {
    return psprintf("(%s)=(%s)", list(columns), join(columns, ", ", [&](int column) {
                        if (row.nulls[column])
                            return "null";
                        return shortened(output_value(row.values[column], (*this)[column].atttypid));
                    }));
}

Shape shape_of(Oid table) {
    Relation relation = table_open(table, AccessShareLock);
    Shape shape(relation->rd_att);
    table_close(relation, NoLock);
    return shape;
}

}  // namespace mh
