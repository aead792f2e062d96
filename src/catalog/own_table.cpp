#include "catalog/own_table.h"

namespace mh {
namespace {

Oid required_relation(const char *name) {
    const Oid relation = own_relation(name);
    if (!OidIsValid(relation))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("relation \"merge_history.%s\" does not exist", name),
                errhint("Give the extension's schema and tables their original names back."));
    return relation;
}

}  // namespace

Oid own_relation(const char *name) {
    const Oid schema = get_namespace_oid("merge_history", true);
    return OidIsValid(schema) ? get_relname_relid(name, schema) : InvalidOid;
}

OwnTable::OwnTable(const char *name, LOCKMODE lock) : relation_(table_open(required_relation(name), lock)) {
    if (relation_->rd_tableam != GetHeapamTableAmRoutine())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("relation \"merge_history.%s\" is not a heap table", name),
                errhint("Use ALTER TABLE ... SET ACCESS METHOD heap."));
}

int OwnTable::column(const char *name) const {
    const AttrNumber number = get_attnum(RelationGetRelid(relation_), name);
    return number > 0 ? number - 1 : no_column;
}

void OwnTable::scan(const char *index, std::span<ScanKeyData> keys, Snapshot snapshot, ScanDirection direction,
                    FunctionRef<bool(const OwnRow &)> visit) const {
    Relation by = index_open(required_relation(index), AccessShareLock);
    for (ScanKeyData &key : keys)
        key.sk_attno = by->rd_index->indkey.values[key.sk_attno - 1];
    Assert(by->rd_index->indrelid == RelationGetRelid(relation_));
    // A scan with an MVCC snapshot takes predicate locks on any table but a catalog. So it gets every version, and we
    // pick the visible ones.
    Snapshot visible_to = RegisterSnapshot(snapshot ? nullptr : GetCatalogSnapshot(RelationGetRelid(relation_)));
    Assert(!snapshot || !IsMVCCSnapshot(snapshot));
    SysScanDesc scan = systable_beginscan_ordered(relation_, by, snapshot ? snapshot : SnapshotAny,
                                                  static_cast<int>(keys.size()), keys.data());
    const Row row = new_row();
    while (HeapTuple tuple = systable_getnext_ordered(scan, direction)) {
        CHECK_FOR_INTERRUPTS();
        if (visible_to && !table_tuple_satisfies_snapshot(relation_, scan->slot, visible_to))
            continue;
        heap_deform_tuple(tuple, relation_->rd_att, row.values, row.nulls);
        if (!visit(
                {row, tuple->t_self, HeapTupleHeaderGetXmin(tuple->t_data), HeapTupleHeaderGetRawXmin(tuple->t_data)}))
            break;
    }
    systable_endscan_ordered(scan);
    UnregisterSnapshot(visible_to);
    index_close(by, AccessShareLock);
}

Row OwnTable::new_row() const { return null_row(relation_->rd_att->natts); }

// Not by CatalogTupleInsert, which knows only the plain indexes that a catalog can have.
void OwnTable::write(const Row &row, ItemPointer replaced) const {
    EState *state = CreateExecutorState();
    state->es_output_cid = GetCurrentCommandId(true);
    in_context(state->es_query_cxt, [&] {
        auto *result = make<ResultRelInfo>();
        InitResultRelInfo(result, relation_, 0, nullptr, 0);
        ExecOpenIndices(result, false);
        // Only a hint, and true of our own indexes.
        for (IndexInfo *index : std::span(result->ri_IndexRelationInfo, result->ri_NumIndices))
            index->ii_CheckedUnchanged = index->ii_IndexUnchanged = true;
        TupleTableSlot *slot = MakeSingleTupleTableSlot(relation_->rd_att, &TTSOpsHeapTuple);
        ExecStoreHeapTuple(heap_form_tuple(relation_->rd_att, row.values, row.nulls), slot, true);
        if (!replaced) {
            simple_table_tuple_insert(relation_, slot);
            compat::insert_index_entries(result, slot, state);
        } else if (bool moved = false; compat::update_row(result, replaced, slot, state, moved) != TM_Ok) {
            elog(ERROR, "tuple concurrently updated");
        }
        ExecDropSingleTupleTableSlot(slot);
        ExecCloseIndices(result);
    });
    FreeExecutorState(state);
}

}  // namespace mh
