// Small helpers for messages and generated SQL.
#pragma once

#include "base/memory.h"

namespace mh {

using Names = std::span<const char *const>;

template <typename Items, typename Write>
const char *join(const Items &items, const char *separator, const Write &write) {
    StringInfoData text;
    initStringInfo(&text);
    const char *next_separator = "";
    for (const auto &item : items) {
        appendStringInfoString(&text, next_separator);
        appendStringInfoString(&text, write(item));
        next_separator = separator;
    }
    return text.data;
}

inline const char *join(Names names, const char *separator) {
    return join(names, separator, [](const char *name) { return name; });
}

// Not string_view's, which may throw.
inline bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

inline bool is_text_type(Oid type) { return type == TEXTOID || type == VARCHAROID || type == BPCHAROID; }

inline const char *output_value(Datum value, Oid type) {
    Oid function = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &function, &is_varlena);
    return OidOutputFunctionCall(function, value);
}

inline Datum input_value(const char *text, Oid type, int32 typmod) {
    Oid function = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(type, &function, &parameter);
    return OidInputFunctionCall(function, const_cast<char *>(text), parameter, typmod);
}

// As it is now. A schema can be renamed at any time, so take it anew for each statement.
inline const char *qualified_name(Oid relation) {
    AcceptInvalidationMessages();
    return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)), get_rel_name(relation));
}

// " COLLATE name", qualified; empty for none.
inline const char *collate_clause(Oid collation) {
    if (!OidIsValid(collation))
        return "";
    const ObjectAddress address = {CollationRelationId, collation, 0};
    return psprintf(" COLLATE %s", getObjectIdentity(&address, false));
}

// Of an array of texts, without its NULLs.
inline Array<const char *> strings_in(Datum texts) {
    Array<const char *> strings;
    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(texts), 0, nullptr);
    for (NullableDatum item; array_iterate(iterator, &item.value, &item.isnull);)
        if (!item.isnull)
            strings.push(TextDatumGetCString(item.value));
    return strings;
}

inline Datum text_array(std::span<Datum> texts) {
    return PointerGetDatum(
        construct_array(texts.data(), static_cast<int>(texts.size()), TEXTOID, -1, false, TYPALIGN_INT));
}

// For an argument that makes no sense.
inline void refuse_if(bool refused, const char *message, const char *hint) {
    if (refused)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", message), errhint("%s", hint));
}

// As users would write it: qualified only if the search path does not find it.
inline const char *visible_name(Oid relation) { return output_value(ObjectIdGetDatum(relation), REGCLASSOID); }

}  // namespace mh
