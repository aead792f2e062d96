#include "store/heap/index_entries.h"

namespace mh {

bool worker_can_maintain(Relation index, const IndexInfo &info) {
    const FormData_pg_index &form = *index->rd_index;
    if (index->rd_rel->relam != BTREE_AM_OID || !form.indisvalid || form.indisexclusion || info.ii_Expressions)
        return false;
    for (AttrNumber column = 1; column <= form.indnkeyatts; ++column)
        if (func_parallel(index_getprocid(index, column, BTORDER_PROC)) != PROPARALLEL_SAFE)
            return false;
    return true;
}

IndexEntries::IndexEntries(Relation table, std::span<const Oid> indexes)
    : table_(table),
      shape_(table->rd_att),
      indexes_(open(indexes)),
      codec_(shape_, all_columns(), Toast::keep),
      row_(shape_.new_row()),
      entry_(null_row(INDEX_MAX_KEYS)) {}

Array<IndexEntries::Index> IndexEntries::open(std::span<const Oid> indexes) {
    Array<Index> opened;
    for (const Oid oid : indexes) {
        Relation relation = index_open(oid, RowExclusiveLock);
        IndexInfo *info = BuildIndexInfo(relation);
        Array<int> columns;
        for (const AttrNumber number : std::span(info->ii_IndexAttrNumbers, info->ii_NumIndexAttrs))
            columns.push(number - 1);
        opened.push({relation, info, columns, ExecInitQual(info->ii_Predicate, nullptr)});
    }
    return opened;
}

Array<int> IndexEntries::all_columns() const {
    Array<int> columns;
    for (const Index &index : indexes_)
        for (const int column : index.columns)
            if (!contains(columns, column))
                columns.push(column);
    return columns;
}

uint64 IndexEntries::indexes_taking(TupleTableSlot *row, EState *state) const {
    ExprContext *context = GetPerTupleExprContext(state);
    context->ecxt_scantuple = row;
    uint64 bits = 0;
    for (size_t position = 0; position < indexes_.size(); ++position)
        bits |= uint64{ExecQual(indexes_[position].predicate, context)} << position;
    return bits;
}

void IndexEntries::insert(PackedRows rows, uint64 among) const {
    for (size_t position = 0; position < indexes_.size(); ++position) {
        const Index &index = indexes_[position];
        const IndexUniqueCheck check = index.info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO;
        for (const PackedRow &packed : rows) {
            if (!(packed.trailer<uint64>()[0] & among & (uint64{1} << position)))
                continue;
            CHECK_FOR_INTERRUPTS();
            codec_.unpack(packed, row_);
            entry_.gather(index.columns, row_);
            ItemPointerData ctid = ctid_of(packed.handle());
            scratch_.use([&] {
                index_insert(index.relation, entry_.values, entry_.nulls, &ctid, table_, check, false, index.info);
            });
        }
    }
}

void IndexEntries::close() const {
    for (const Index &index : indexes_)
        index_close(index.relation, NoLock);
}

}  // namespace mh
