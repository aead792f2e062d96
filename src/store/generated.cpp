#include "store/generated.h"

namespace mh {

GeneratedColumns::GeneratedColumns(Relation relation, Which which) {
    for (int column = 0; column < relation->rd_att->natts; ++column) {
        const auto *attribute = TupleDescAttr(relation->rd_att, column);
        if (attribute->attisdropped || !attribute->attgenerated ||
            (which == only_virtual && attribute->attgenerated != ATTRIBUTE_GENERATED_VIRTUAL))
            continue;
        auto *value = reinterpret_cast<Expr *>(build_column_default(relation, column + 1));
        columns_.push({column, ExecInitExpr(expression_planner(value), nullptr)});
    }
    if (columns_.empty())
        return;
    context_ = CreateStandaloneExprContext();
    context_->ecxt_scantuple = MakeSingleTupleTableSlot(CreateTupleDescCopy(relation->rd_att), &TTSOpsVirtual);
    context_->ecxt_scantuple->tts_tableOid = RelationGetRelid(relation);
}

void GeneratedColumns::compute(const Row &row) const {
    if (columns_.empty())
        return;
    TupleTableSlot *slot = context_->ecxt_scantuple;
    ExecClearTuple(slot);
    std::copy_n(row.values, slot->tts_tupleDescriptor->natts, slot->tts_values);
    std::copy_n(row.nulls, slot->tts_tupleDescriptor->natts, slot->tts_isnull);
    ExecStoreVirtualTuple(slot);
    for (const Generated &generated : columns_)
        row.values[generated.column] = ExecEvalExpr(generated.value, context_, &row.nulls[generated.column]);
}

}  // namespace mh
