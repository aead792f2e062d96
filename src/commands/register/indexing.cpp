#include "commands/register/indexing.h"

#include "table/indexes.h"

namespace mh {
namespace {

constexpr const char *own_index_comment = "Made by merge_history.register(), which drops it when it is not needed.";

bool is_ours(Relation index) {
    const char *comment = GetComment(RelationGetRelid(index), RelationRelationId, 0);
    return comment && strcmp(comment, own_index_comment) == 0;
}

// `relation` is the table or one of its partitions, whose columns may be in another order.
bool allows_versions(Relation relation, Relation index, const Table &table) {
    const auto in_table = [&](int column) {
        return table.shape.find_exactly(NameStr(TupleDescAttr(relation->rd_att, column)->attname));
    };
    Array<int> filtered_by;
    add_columns_read(reinterpret_cast<Node *>(RelationGetIndexPredicate(index)), filtered_by);
    add_columns_read(reinterpret_cast<Node *>(RelationGetPartitionQual(relation)), filtered_by);
    for (const int column : filtered_by)
        if (contains(table.layout.end_columns(), in_table(column)))
            return true;

    Array<int> columns = columns_of(index);
    add_columns_read(reinterpret_cast<Node *>(RelationGetIndexExpressions(index)), columns);
    for (size_t position = 0; position < columns.size(); ++position) {
        const int column = columns[position] == no_column ? no_column : in_table(columns[position]);
        if (column == no_column || column == table.layout.column(current_stamp) ||
            column == table.layout.column(tombstone_stamp))
            continue;
        if (table.shape[column].attgenerated)
            add_columns_read(build_column_default(relation, columns[position] + 1), columns);
        else if (contains(table.layout.all_columns(), column) || column == table.registration.dated_by ||
                 contains(table.fresh_columns, column) || contains(table.order.columns(), column))
            return true;
    }
    return false;
}

bool is_referenced(Oid index) {
    bool referenced = false;
    for_each_foreign_key(
        [&](HeapTuple key) { referenced |= reinterpret_cast<Form_pg_constraint>(GETSTRUCT(key))->conindid == index; });
    return referenced;
}

void check_allows_versions(Relation relation, Relation index, const Table &table) {
    const bool comes_from_parent = index->rd_rel->relispartition && RelationGetRelid(relation) != table.oid;
    if (!(index->rd_index->indisunique || index->rd_index->indisexclusion) || comes_from_parent || is_ours(index) ||
        allows_versions(relation, index, table))
        return;
    const Oid oid = RelationGetRelid(index);
    const Oid constraint = get_index_constraint(oid);
    const char *name = OidIsValid(constraint) ? get_constraint_name(constraint) : RelationGetRelationName(index);
    const char *remedy = OidIsValid(constraint)
                             ? psprintf("ALTER TABLE %s DROP CONSTRAINT %s", visible_name(RelationGetRelid(relation)),
                                        quote_identifier(name))
                             : psprintf("DROP INDEX %s", visible_name(oid));
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s \"%s\" would forbid a second version of a key in table \"%s\"",
                   OidIsValid(constraint) ? "constraint" : "unique index", name, table.name),
            is_referenced(oid)
                ? errhint("Other tables reference it, so leave this table as it is. Keep its history in a second one: "
                          "CREATE TABLE %s (LIKE %s), register that, and load it with this table as the source.",
                          quote_identifier(psprintf("%s_history", table.name)), visible_name(table.oid))
                : errhint("Remove it with: %s; or, to keep no history, register with history => false.", remedy));
}

void drop_obsolete_indexes(const Table &table) {
    Array<Oid> obsolete;
    Relation relation = table_open(table.oid, NoLock);
    for_each_index(relation, [&](Relation index) {
        if (const Oid oid = RelationGetRelid(index);
            oid != table.indexes.current && oid != table.indexes.versions && is_ours(index))
            obsolete.push(oid);
    });
    table_close(relation, NoLock);
    for (const Oid index : obsolete) {
        // Any weaker lock would let the index be renamed.
        LockRelationOid(table.oid, AccessExclusiveLock);
        LockRelationOid(index, AccessExclusiveLock);
        run_ddl({table.oid}, [&] { return psprintf("DROP INDEX %s", qualified_name(index)); });
    }
}

void create_index(const Table &table, const char *label, Columns columns, bool unique, const char *predicate) {
    const Oid schema = get_rel_namespace(table.oid);
    const char *name = ChooseRelationName(table.name, nullptr, label, schema, true);
    const bool nullable = std::ranges::any_of(columns, [&](int column) { return !table.shape.holds_no_null(column); });
    run_ddl({table.oid}, [&] {
        return psprintf("CREATE %sINDEX %s ON %s (%s)%s%s", unique ? "UNIQUE " : "", quote_identifier(name),
                        table.sql_name(), table.shape.list(columns), unique && nullable ? " NULLS NOT DISTINCT" : "",
                        predicate ? psprintf(" WHERE %s", predicate) : "");
    });
    CreateComments(get_relname_relid(name, schema), RelationRelationId, 0, own_index_comment);
    CommandCounterIncrement();
}

}  // namespace

void check_unique_indexes(const Table &table) {
    for (const Oid member : members_of(table.oid, AccessShareLock)) {
        Relation relation = table_open(member, NoLock);
        for_each_index(relation, [&](Relation index) { check_allows_versions(relation, index, table); });
        table_close(relation, NoLock);
    }
}

void provide_indexes(const Table &table) {
    drop_obsolete_indexes(table);
    const bool history = table.keeps_history();
    if (history && !OidIsValid(table.indexes.versions))
        create_index(table, "versions", version_index_columns(table), false, nullptr);
    if (OidIsValid(table.indexes.current))
        return;
    const Array<int> unique = unique_index_columns(table);
    create_index(table, history ? "current" : "key", unique.empty() ? table.key.columns() : Columns(unique),
                 !unique.empty(), history ? table.layout.current_sql() : nullptr);
}

}  // namespace mh
