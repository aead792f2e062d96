// Some columns of a row as a jsonb object, exactly as to_jsonb() gives them.
#pragma once

#include "rows/row.h"

namespace mh {

class JsonObject {
public:
    JsonObject(const Shape &shape, Columns columns);

    Datum operator()(const Row &row) const;

private:
    Array<int> columns_;
    TupleDesc descriptor_;
    Row fields_;
    FmgrInfo *to_jsonb_;
};

}  // namespace mh
