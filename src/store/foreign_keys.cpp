#include "store/foreign_keys.h"

#include "query/steering.h"

namespace mh {

ForeignKeys::ForeignKeys(Target &target) : target_(target) {
    const Oid table = target.table.oid;
    if (!target.table.partitioned && !target.relation->trigdesc)
        return;
    Relation constraints = table_open(ConstraintRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(constraints, InvalidOid, false, nullptr, 0, nullptr);
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto *constraint = reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple));
        // The copies that partitions have on either side add nothing.
        if (constraint->contype == CONSTRAINT_FOREIGN && !OidIsValid(constraint->conparentid) &&
            (belongs_to(constraint->confrelid, table) || belongs_to(table, constraint->confrelid)))
            add_key(tuple);
    }
    systable_endscan(scan);
    table_close(constraints, AccessShareLock);
}

void ForeignKeys::add_key(HeapTuple constraint) {
    const auto *form = reinterpret_cast<Form_pg_constraint>(GETSTRUCT(constraint));
    int count = 0;
    std::array<AttrNumber, INDEX_MAX_KEYS> theirs{};
    std::array<AttrNumber, INDEX_MAX_KEYS> ours{};
    std::array<Oid, INDEX_MAX_KEYS> operators{};
    DeconstructFkConstraintRow(constraint, &count, theirs.data(), ours.data(), operators.data(), nullptr, nullptr,
                               nullptr, nullptr);

    const Shape &shape = target_.table.shape;
    ForeignKey key = {pstrdup(NameStr(form->conname)), form->conrelid, form->confrelid, {}, nullptr, nullptr};
    StringInfo sql = makeStringInfo();
    for (int part = 0; part < count; ++part) {
        const int column = shape.find_exactly(get_attname(key.referenced, ours[part], false));
        key.columns.push(column);
        const Oid collation = shape[column].attcollation;
        const char *value = collation ? psprintf("(r.c%d COLLATE %s)", part, generate_collation_name(collation))
                                      : psprintf("r.c%d", part);
        if (part > 0)
            appendStringInfoString(sql, " AND ");
        generate_operator_clause(sql, value, shape[column].atttypid, operators[part],
                                 psprintf("f.%s", quote_identifier(get_attname(key.referencing, theirs[part], false))),
                                 get_atttype(key.referencing, theirs[part]));
    }
    key.join_sql = sql->data;
    TupleDesc descriptor = shape.describe(key.columns, 1);
    TupleDescInitEntry(descriptor, static_cast<AttrNumber>(count + 1), "handle", INT8OID, -1, 0);
    key.doomed = make<InputRows>(descriptor);
    keys_.push(key);
}

void ForeignKeys::add_doomed(Handle handle) {
    if (!any())
        return;
    target_.lock(handle);
    const Row &version = target_.fetch(handle);
    for (const ForeignKey &key : keys_) {
        if (!belongs_to(target_.partition_of(handle), key.referenced))
            continue;
        key.doomed->row.gather(key.columns, version);
        key.doomed->row.set(static_cast<int>(key.columns.size()), UInt64GetDatum(tag_of(handle)));
        key.doomed->add();
    }
}

// Like the backend's own check: as the referencing table's owner, and seeing all that is committed.
void ForeignKeys::check() {
    for (const ForeignKey &key : keys_) {
        const Oid owner = owner_of(key.referencing);
        // An aggregate, because LIMIT would favour a plan that is quadratic when nothing matches.
        const char *sql =
            psprintf("SELECT pg_catalog.min(r.c%zu) FROM %s AS r JOIN %s%s AS f ON %s", key.columns.size(),
                     InputRows::name, get_rel_relkind(key.referencing) == RELKIND_PARTITIONED_TABLE ? "" : "ONLY ",
                     qualified_name(key.referencing), key.join_sql);
        std::optional<Handle> referenced;
        const auto take = [&](const Row &result) {
            if (!result.nulls[0])
                referenced = Handle{DatumGetUInt64(result.values[0])};
        };
        with_snapshot(GetLatestSnapshot(),
                      [&] { as_role(owner, [&] { Statement(sql).reading(*key.doomed).without_jit().read(take); }); });
        key.doomed->release();
        if (referenced)
            ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
                    errmsg("cannot delete a version of table \"%s\" that foreign key \"%s\" of table \"%s\" references",
                           target_.table.name, key.name, get_rel_name(key.referencing)),
                    errdetail("The version has %s.", target_.table.shape.show(key.columns, target_.fetch(*referenced))),
                    errhint("Delete the rows that reference it, or point them at another version, first."));
    }
}

}  // namespace mh
