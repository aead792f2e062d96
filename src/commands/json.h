// Some columns of a row as a jsonb object, exactly as to_jsonb() gives them. That function would look up each type and
// sort the names again for every row. A value whose own cast to json fails is given as its text.
#pragma once

#include "rows/row.h"

namespace mh {

class JsonObject {
public:
    JsonObject(const Shape &shape, Columns columns);

    // `previous` is the row of the last call, if its memory is still there. What the two share is converted once.
    Datum operator()(const Row &row, const Row *previous = nullptr) const;

private:
    struct Field {
        int column;
        Oid base_type;
        FmgrInfo *to_jsonb;
        bool has_cast;
    };

    static JsonbValue value_of(const Field &field, Datum datum);

    // Both in jsonb's order.
    Array<Field> fields_;
    std::span<JsonbPair> pairs_;
};

}  // namespace mh
