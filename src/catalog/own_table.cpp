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

OwnTable::OwnTable(const char *name, LOCKMODE lock) : relation_(table_open(required_relation(name), lock)) {}

void OwnTable::scan(const char *index, std::span<ScanKeyData> keys, Snapshot snapshot, ScanDirection direction,
                    FunctionRef<bool(const OwnRow &)> visit) const {
    Relation by = index_open(required_relation(index), AccessShareLock);
    for (ScanKeyData &key : keys)
        key.sk_attno = by->rd_index->indkey.values[key.sk_attno - 1];
    SysScanDesc scan = systable_beginscan_ordered(relation_, by, snapshot, static_cast<int>(keys.size()), keys.data());
    const Row row = new_row();
    while (HeapTuple tuple = systable_getnext_ordered(scan, direction)) {
        CHECK_FOR_INTERRUPTS();
        heap_deform_tuple(tuple, relation_->rd_att, row.values, row.nulls);
        if (!visit({row, tuple->t_self, HeapTupleHeaderGetXmin(tuple->t_data)}))
            break;
    }
    systable_endscan_ordered(scan);
    index_close(by, AccessShareLock);
}

Row OwnTable::new_row() const { return null_row(relation_->rd_att->natts); }

void OwnTable::insert(const Row &row) const {
    CatalogTupleInsert(relation_, heap_form_tuple(relation_->rd_att, row.values, row.nulls));
}

void OwnTable::update(ItemPointerData position, const Row &row) const {
    CatalogTupleUpdate(relation_, &position, heap_form_tuple(relation_->rd_att, row.values, row.nulls));
}

}  // namespace mh
