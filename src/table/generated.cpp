#include "table/generated.h"

namespace mh {

GeneratedColumns::GeneratedColumns(const Table &table) {
    for (const int column : table.fresh_columns) {
        if (!table.shape[column].attgenerated)
            continue;
        Relation relation = table_open(table.oid, NoLock);
        auto *value = reinterpret_cast<Expr *>(build_column_default(relation, column + 1));
        table_close(relation, NoLock);
        columns_.push({column, ExecInitExpr(expression_planner(value), nullptr)});
    }
    if (columns_.empty())
        return;
    context_ = CreateStandaloneExprContext();
    context_->ecxt_scantuple = MakeSingleTupleTableSlot(table.shape.descriptor(), &TTSOpsVirtual);
    context_->ecxt_scantuple->tts_tableOid = table.oid;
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
