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

// As users would write it: qualified only if the search path does not find it.
inline const char *visible_name(Oid relation) { return output_value(ObjectIdGetDatum(relation), REGCLASSOID); }

}  // namespace mh
