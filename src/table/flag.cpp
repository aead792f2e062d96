#include "table/flag.h"

namespace mh {

Flag::Flag(const Shape &shape, int column, Spelling spelling, const char *argument, const Misfit &misfit)
    : column_(column) {
    if (!exists())
        return;
    int32 modifier = shape[column].atttypmod;
    const Oid type = getBaseTypeAndTypmod(shape[column].atttypid, &modifier);
    const bool is_text = is_text_type(type) || type == CHAROID;
    const bool has_words = spelling == words && type != CHAROID && (modifier < 0 || modifier - VARHDRSZ >= 5);
    if (type != BOOLOID && !is_whole_number_type(type) && type != FLOAT4OID && type != FLOAT8OID && !is_text)
        misfit.raise_type(
            argument, shape[column],
            spelling == words ? "boolean, a number (1/0) or text" : "boolean, a number (1/0) or text (Y/N)");

    texts_ = !is_text ? std::array{"0", "1"} : has_words ? std::array{"False", "True"} : std::array{"N", "Y"};
    for (const bool on : {false, true})
        values_[on] = input_value(texts_[on], shape[column].atttypid, shape[column].atttypmod);
    equals_ = &lookup_type_cache(type, TYPECACHE_EQ_OPR_FINFO)->eq_opr_finfo;
    is_set_sql_ = type == BOOLOID ? shape.quoted(column)
                                  : psprintf("%s OPERATOR(pg_catalog.=) %s", shape.quoted(column),
                                             is_text ? quote_literal_cstr(texts_[1]) : texts_[1]);
}

bool Flag::holds(const Row &row, bool on) const {
    return !row.nulls[column_] &&
           DatumGetBool(FunctionCall2Coll(equals_, C_COLLATION_OID, row.values[column_], values_[on]));
}

}  // namespace mh
