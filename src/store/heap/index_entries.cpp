#include "store/heap/index_entries.h"

#include "query/fragments.h"

namespace mh {

bool is_churned_by(const IndexInfo &index, const WriteStep &update) {
    const Columns assigned = update.assigned;
    const auto is_assigned = [&](AttrNumber number) { return contains(assigned, number - 1); };
    return !update.sets_ends &&
           std::ranges::none_of(std::span(index.ii_IndexAttrNumbers, index.ii_NumIndexKeyAttrs), is_assigned) &&
           !reads_any(index.ii_Expressions, assigned);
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
        Assert(relation->rd_rel->relam == BTREE_AM_OID && !info->ii_Expressions);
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

uint64 IndexEntries::indexes_churned_by(const WriteStep &update) const {
    uint64 bits = 0;
    for (size_t position = 0; position < indexes_.size(); ++position)
        bits |= uint64{is_churned_by(*indexes_[position].info, update)} << position;
    return bits;
}

void IndexEntries::insert(PackedRows rows, uint64 among) const {
    for (size_t position = 0; position < indexes_.size(); ++position) {
        const Index &index = indexes_[position];
        const IndexUniqueCheck check = index.info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO;
        for (const PackedRow &packed : rows) {
            const Bits &bits = packed.trailer<Bits>()[0];
            if (!((bits.taking & among) >> position & 1))
                continue;
            CHECK_FOR_INTERRUPTS();
            codec_.unpack(packed, row_);
            entry_.gather(index.columns, row_);
            ItemPointerData ctid = ctid_of(packed.handle());
            scratch_.use([&] {
                index_insert(index.relation, entry_.values, entry_.nulls, &ctid, table_, check,
                             bits.unchanged >> position & 1, index.info);
            });
        }
    }
}

void IndexEntries::close() const {
    for (const Index &index : indexes_)
        index_close(index.relation, NoLock);
}

}  // namespace mh
