// The extension's own tables, reached as the backend reaches its catalogs: without SQL, so that callers need no
// privilege on them and nothing of theirs (search_path, isolation level) has a say.
#pragma once

#include "rows/row.h"

namespace mh {

// InvalidOid if it is not there, as while the extension is being dropped.
Oid own_relation(const char *name);

struct OwnRow : Row {
    ItemPointerData position;
    TransactionId written_by;
    TransactionId first_written_by;  // the same, but also once the row is frozen
};

class OwnTable {
public:
    OwnTable(const char *name, LOCKMODE lock);
    // Keeps the lock until the transaction ends.
    void close() const { table_close(relation_, NoLock); }

    // `keys` name columns of the index. The values are good during `visit`, which returns whether to go on. The
    // snapshot is SnapshotSelf, or null for the catalogs' own.
    void scan(const char *index, std::span<ScanKeyData> keys, Snapshot snapshot, ScanDirection direction,
              FunctionRef<bool(const OwnRow &)> visit) const;

    Row new_row() const;
    // no_column if there is none of that name.
    int column(const char *name) const;
    Oid type(int column) const { return TupleDescAttr(relation_->rd_att, column)->atttypid; }
    void insert(const Row &row) const { write(row, nullptr); }
    void update(ItemPointerData position, const Row &row) const { write(row, &position); }
    void remove(ItemPointerData position) const { CatalogTupleDelete(relation_, &position); }

private:
    void write(const Row &row, ItemPointer replaced) const;

    Relation relation_;
};

inline ScanKeyData scan_key(int index_column, StrategyNumber strategy, RegProcedure function, Datum value) {
    ScanKeyData key;
    ScanKeyInit(&key, static_cast<AttrNumber>(index_column + 1), strategy, function, value);
    return key;
}

}  // namespace mh
