#include "commands/json.h"

#include "base/control.h"
#include "query/reach.h"

namespace mh {
namespace {

JsonbValue json_string(const char *characters, size_t length) {
    JsonbValue value = {jbvString, {}};
    value.val.string = {static_cast<int>(length), const_cast<char *>(characters)};
    return value;
}

JsonbValue json_string(const char *characters) { return json_string(characters, strlen(characters)); }

JsonbValue json_number(Numeric number) { return {jbvNumeric, {.numeric = number}}; }

// JsonbValueToJsonb() takes no finished jsonb as a member.
JsonbValue taken_apart(Jsonb *finished) {
    JsonbValue whole;
    if (JsonbExtractScalar(&finished->root, &whole))
        return whole;
    JsonbToJsonbValue(finished, &whole);
    JsonbParseState *state = nullptr;
    pushJsonbValue(&state, WJB_BEGIN_ARRAY, nullptr);
    pushJsonbValue(&state, WJB_ELEM, &whole);
    return pushJsonbValue(&state, WJB_END_ARRAY, nullptr)->val.array.elems[0];
}

FmgrInfo *to_jsonb_for(Oid type) {
    auto *function = make<FmgrInfo>();
    fmgr_info(F_TO_JSONB, function);
    FuncExpr *call = makeFuncExpr(F_TO_JSONB, JSONBOID, lappend(NIL, makeNullConst(type, -1, InvalidOid)), InvalidOid,
                                  InvalidOid, COERCE_EXPLICIT_CALL);
    fmgr_info_set_expr(reinterpret_cast<Node *>(call), function);
    return function;
}

}  // namespace

JsonObject::JsonObject(const Shape &shape, Columns columns) : pairs_(make_zeroed<JsonbPair>(columns.size())) {
    const Array<int> ordered(columns);
    std::ranges::sort(ordered, {}, [&](int column) {
        const std::string_view name = shape.name(column);
        return std::pair(name.size(), name);
    });
    for (const int column : ordered) {
        const Oid type = getBaseType(shape[column].atttypid);
        pairs_[fields_.size()].key = json_string(shape.name(column));
        fields_.push({column, type, to_jsonb_for(type), ReachOf().type(type).has_json_cast()});
    }
}

JsonbValue JsonObject::value_of(const Field &field, Datum datum) {
    switch (field.base_type) {
        case BOOLOID:
            return {jbvBool, {.boolean = DatumGetBool(datum)}};
        case INT2OID:
            return json_number(int64_to_numeric(DatumGetInt16(datum)));
        case INT4OID:
            return json_number(int64_to_numeric(DatumGetInt32(datum)));
        case INT8OID:
            return json_number(int64_to_numeric(DatumGetInt64(datum)));
        case NUMERICOID:
            if (Numeric number = DatumGetNumeric(datum); !numeric_is_nan(number) && !numeric_is_inf(number))
                return json_number(number);
            break;
        case FLOAT8OID:
            if (const float8 number = DatumGetFloat8(datum); std::isfinite(number))
                return json_number(DatumGetNumeric(DirectFunctionCall3(
                    numeric_in, CStringGetDatum(float8out_internal(number)), InvalidOid, Int32GetDatum(-1))));
            break;
        case TEXTOID:
        case VARCHAROID:
        case BPCHAROID:
            if (text *string = DatumGetTextPP(datum); VARSIZE_ANY_EXHDR(string) <= JENTRY_OFFLENMASK)
                return json_string(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
            break;
        case DATEOID:
        case TIMESTAMPOID:
        case TIMESTAMPTZOID:
            return json_string(JsonEncodeDateTime(nullptr, datum, field.base_type, nullptr));
        default:
            break;
    }
    Datum json = 0;
    const auto convert = [&] { json = FunctionCall1(field.to_jsonb, datum); };
    // A cast may refuse a value that the table holds, as PostGIS does a curve.
    if (!field.has_cast)
        convert();
    else if (!succeeds(convert))
        return json_string(output_value(datum, field.base_type));
    return taken_apart(DatumGetJsonbP(json));
}

Datum JsonObject::operator()(const Row &row, const Row *previous) const {
    for (size_t position = 0; position < fields_.size(); ++position) {
        const Field &field = fields_[position];
        if (previous && !previous->nulls[field.column] && !row.nulls[field.column] &&
            previous->values[field.column] == row.values[field.column])
            continue;
        pairs_[position].value =
            row.nulls[field.column] ? JsonbValue{jbvNull, {}} : value_of(field, row.values[field.column]);
    }
    JsonbValue object = {jbvObject, {.object = {static_cast<int>(pairs_.size()), pairs_.data()}}};
    return JsonbPGetDatum(JsonbValueToJsonb(&object));
}

}  // namespace mh
