#include "write/json.h"

namespace mh {

JsonObject::JsonObject(const Shape &shape, Columns columns)
    : columns_(columns),
      descriptor_(BlessTupleDesc(shape.describe(columns))),
      fields_(null_row(descriptor_->natts)),
      to_jsonb_(make<FmgrInfo>()) {
    fmgr_info(F_TO_JSONB, to_jsonb_);
    fmgr_info_set_expr(reinterpret_cast<Node *>(makeFuncExpr(F_TO_JSONB, JSONBOID,
                                                             lappend(NIL, makeNullConst(RECORDOID, -1, InvalidOid)),
                                                             InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL)),
                       to_jsonb_);
}

Datum JsonObject::operator()(const Row &row) const {
    fields_.gather(columns_, row);
    return FunctionCall1(to_jsonb_, HeapTupleGetDatum(heap_form_tuple(descriptor_, fields_.values, fields_.nulls)));
}

}  // namespace mh
