#include "store/companion.h"

namespace mh {

Array<int> companion_columns(const Shape &shape, const Registration &registration, Companion companion) {
    Array<int> columns =
        concatenated({registration.key, std::array{registration.order_column, registration.tiebreak_column}});
    if (companion != deletes_companion) {
        columns.resize(shape.width());
        std::ranges::iota(columns, 0);
    }
    return columns_where(columns, [&](int column) { return shape.exists(column) && !shape[column].attgenerated; });
}

bool is_companion(std::optional<Oid> table) {
    HeapTuple found = table ? SearchSysCache1(RELOID, ObjectIdGetDatum(*table)) : nullptr;
    if (!found)
        return false;
    const auto *relation = reinterpret_cast<Form_pg_class>(GETSTRUCT(found));
    // Those of release 0.1.0 have no column of their own.
    const bool is =
        relation->relkind == RELKIND_RELATION && (relation->relreplident == REPLICA_IDENTITY_FULL ||
                                                  get_attnum(*table, companion_column::run) != InvalidAttrNumber);
    ReleaseSysCache(found);
    return is;
}

bool has_column_like(Oid companion, const FormData_pg_attribute &column) {
    HeapTuple found = SearchSysCacheAttName(companion, NameStr(column.attname));
    if (!found)
        return false;
    const auto type_of = [](const FormData_pg_attribute &attribute) {
        int32 modifier = attribute.atttypmod;
        const Oid type = getBaseTypeAndTypmod(attribute.atttypid, &modifier);
        return std::tuple(type, modifier, attribute.attcollation);
    };
    const bool same = type_of(column) == type_of(*reinterpret_cast<Form_pg_attribute>(GETSTRUCT(found)));
    ReleaseSysCache(found);
    return same;
}

void require_companions(const Table &table) {
    constexpr std::array<const char *, companion_count> contents = {"remembered deletes", "replaced versions",
                                                                    "remembered events"};
    for (const Companion companion : all_companions) {
        const std::optional<Oid> oid = table.registration.companions[companion];
        if (!oid)
            continue;
        if (OidIsValid(*oid))
            LockRelationOid(*oid, AccessShareLock);
        if (!is_companion(oid))
            ereport(
                ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the table of %s is gone", contents[companion]),
                errdetail("It stood beside table \"%s\", and was dropped or left out of a dump.", table.name),
                errhint(
                    "Restore it and call merge_history.register() again. To go on without it, add replace => true."));
        if (owner_of(*oid) != table.owner || !std::ranges::all_of(companion_columns(table, companion), [&](int column) {
                return has_column_like(*oid, table.shape[column]);
            }))
            table.misfit.raise(
                psprintf("the table of %s no longer fits", contents[companion]),
                psprintf("Give table \"%s\" the owner and the column names of its target.", get_rel_name(*oid)));
    }
}

// Citus gives each role connections of its own, which do not see what the others have written. So the caller stays who
// it is wherever that will do.
void as_owner_of(Oid table, Work body) {
    as_role(distribution_of(table) && compat::owns_table(table) ? GetUserId() : owner_of(table), body);
}

void as_companion_owner(const Table &table, Work body) {
    table.distribution ? as_owner_of(table.oid, body) : as_role(table.owner, body);
}

bool has_pages(const Table &table, Companion companion) {
    const std::optional<Oid> oid = table.registration.companions[companion];
    if (!oid)
        return false;
    Relation relation = table_open(*oid, AccessShareLock);
    const bool has = RelationGetNumberOfBlocks(relation) > 0 || distribution_of(*oid);
    table_close(relation, NoLock);
    return has;
}

}  // namespace mh
