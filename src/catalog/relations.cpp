#include "catalog/relations.h"

namespace mh {

void require_existing(Oid table) {
    if (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(table)))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE), errmsg("relation with OID %u does not exist", table));
}

Oid owner_of(Oid table) {
    Relation relation = table_open(table, AccessShareLock);
    const Oid owner = relation->rd_rel->relowner;
    table_close(relation, NoLock);
    return owner;
}

void require_owner(Oid table) {
    require_existing(table);
    if (!compat::owns_table(table))
        aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(table)), get_rel_name(table));
}

void require_privileges(Oid table, AclMode privileges) {
    require_existing(table);
    if (pg_class_aclmask(table, GetUserId(), privileges, ACLMASK_ALL) != privileges)
        aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(table)), get_rel_name(table));
    // SQL cannot name a table without this, but a regclass can be a number.
    LookupExplicitNamespace(get_namespace_name(get_rel_namespace(table)), false);
}

void refuse_inheritance_parent(Relation relation) {
    if (relation->rd_rel->relkind == RELKIND_RELATION && find_inheritance_children(RelationGetRelid(relation), NoLock))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" has inheritance children", RelationGetRelationName(relation)),
                errhint("Use declarative partitioning, or remove them with ALTER TABLE ... NO INHERIT."));
}

void refuse_foreign_partitions(Oid table, LOCKMODE lock) {
    for (const Oid member : members_of(table, lock))
        if (get_rel_relkind(member) == RELKIND_FOREIGN_TABLE)
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("partition \"%s\" of table \"%s\" is a foreign table", get_rel_name(member),
                           get_rel_name(table)),
                    errhint("Detach it."));
}

Array<Oid> members_of(Oid table, LOCKMODE lock) {
    Array<Oid> members;
    List *found = find_all_inheritors(table, lock, nullptr);
    for (int position = 0; position < list_length(found); ++position)
        members.push(list_nth_oid(found, position));
    return members;
}

void for_each_foreign_key(FunctionRef<void(HeapTuple)> visit) {
    Relation constraints = table_open(ConstraintRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(constraints, InvalidOid, false, nullptr, 0, nullptr);
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto *constraint = reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple));
        if (constraint->contype == CONSTRAINT_FOREIGN && !OidIsValid(constraint->conparentid))
            visit(tuple);
    }
    systable_endscan(scan);
    table_close(constraints, AccessShareLock);
}

bool row_security_applies(Oid table) { return check_enable_rls(table, InvalidOid, false) == RLS_ENABLED; }

}  // namespace mh
