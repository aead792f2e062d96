#include "table/indexes.h"

#include "query/fragments.h"
#include "query/steering.h"

namespace mh {
namespace {

constexpr const char *own_index_comment = "Made by merge_history.register(), which drops it when it is not needed.";

void for_each_index(Relation relation, FunctionRef<void(Relation)> visit) {
    List *indexes = RelationGetIndexList(relation);
    for (int position = 0; position < list_length(indexes); ++position) {
        Relation index = index_open(list_nth_oid(indexes, position), AccessShareLock);
        visit(index);
        index_close(index, AccessShareLock);
    }
}

// An expression appears as no_column.
Array<int> columns_of(Relation index) {
    Array<int> columns;
    for (int position = 0; position < index->rd_index->indnkeyatts; ++position)
        columns.push(index->rd_index->indkey.values[position] - 1);
    return columns;
}

bool is_ours(Relation index) {
    const char *comment = GetComment(RelationGetRelid(index), RelationRelationId, 0);
    return comment && strcmp(comment, own_index_comment) == 0;
}

// Whether the index starts with the key's columns, in any order, and compares them as we do.
bool starts_with_key(Relation index, const Table &table) {
    const Array<int> columns = columns_of(index);
    const Columns key = table.key.columns();
    if (index->rd_rel->relam != BTREE_AM_OID || !index->rd_index->indisvalid || columns.size() < key.size() ||
        !std::is_permutation(key.begin(), key.end(), columns.begin()))
        return false;
    for (size_t position = 0; position < key.size(); ++position) {
        const auto &attribute = table.shape[columns[position]];
        const Oid family = lookup_type_cache(attribute.atttypid, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
        if (index->rd_opfamily[position] != family || index->rd_indcollation[position] != attribute.attcollation)
            return false;
    }
    return true;
}

bool holds_current_rows(Relation index, const Table &table) {
    List *predicate = RelationGetIndexPredicate(index);
    if (!table.registration.history || !predicate)
        return !table.registration.history && !predicate;
    Expr *current = parse_condition(table.layout.current_sql(), [&](const char *name) {
        const auto &column = table.shape[table.shape.find(name)];
        return reinterpret_cast<Node *>(
            makeVar(1, column.attnum, column.atttypid, column.atttypmod, column.attcollation, 0));
    });
    return predicate_implied_by(predicate, make_ands_implicit(expression_planner(current)), false);
}

// A unique index may have these beside the key, which it must if the table is partitioned by them.
bool is_constant_while_current(const Table &table, int column) {
    const Layout &layout = table.layout;
    return column != no_column && (column == layout.column(current_stamp) ||
                                   (column == layout.column(valid_to_stamp) && !table.registration.open_end));
}

bool enforces_one_row(Relation index, const Table &table) {
    if (!index->rd_index->indisunique || !index->rd_index->indimmediate)
        return false;
    const Array<int> columns = columns_of(index);
    return std::all_of(columns.begin(), columns.end(), [&](int column) {
        if (!contains(table.key.columns(), column) && !is_constant_while_current(table, column))
            return false;
        return index->rd_index->indnullsnotdistinct || table.shape[column].attnotnull ||
               column == table.layout.column(current_stamp);
    });
}

// The key, and what orders its versions.
Array<int> version_index_columns(const Table &table) {
    Array<int> columns(table.key.columns());
    if (table.registration.event_time)
        columns.append(table.order.columns());
    else if (columns.size() < INDEX_MAX_KEYS)
        columns.append(table.layout.columns({valid_from_stamp}));
    return columns;
}

bool finds_versions(Relation index, const Table &table) {
    const bool forbids_versions =
        index->rd_index->indisunique && columns_of(index).size() == table.key.columns().size();
    if (!table.registration.history || RelationGetIndexPredicate(index) || forbids_versions)
        return false;
    if (!table.registration.event_time)
        return true;
    const Array<int> needed = version_index_columns(table);
    const Array<int> columns = columns_of(index);
    if (columns.size() < needed.size())
        return false;
    for (size_t position = table.key.columns().size(); position < needed.size(); ++position)
        if (columns[position] != needed[position] || index->rd_indoption[position] != 0 ||
            index->rd_indcollation[position] != table.shape[needed[position]].attcollation)
            return false;
    return true;
}

// The columns of a unique index that enforces one current row; none if the partitioning allows no such index.
Array<int> unique_index_columns(const Table &table) {
    Array<int> columns(table.key.columns());
    bool possible = true;
    for (const Oid member : members_of(table.oid, AccessShareLock)) {
        if (get_rel_relkind(member) != RELKIND_PARTITIONED_TABLE)
            continue;
        Relation relation = table_open(member, NoLock);
        const PartitionKeyData *by = RelationGetPartitionKey(relation);
        for (int part = 0; possible && part < by->partnatts; ++part) {
            const AttrNumber number = by->partattrs[part];
            const int column = number > 0 ? table.shape.find(get_attname(member, number, false)) : no_column;
            if (!contains(columns, column) && is_constant_while_current(table, column))
                columns.push(column);
            possible = contains(columns, column) && by->partcollation[part] == table.shape[column].attcollation;
        }
        table_close(relation, NoLock);
    }
    return possible && columns.size() <= INDEX_MAX_KEYS ? columns : Array<int>();
}

void add_columns_read(Node *expression, Array<int> &columns) {
    Bitmapset *numbers = nullptr;
    pull_varattnos(expression, 1, &numbers);
    for (int member = -1; (member = bms_next_member(numbers, member)) >= 0;)
        if (member + FirstLowInvalidHeapAttributeNumber > 0)
            columns.push(member + FirstLowInvalidHeapAttributeNumber - 1);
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
        if (column == no_column || column == table.layout.column(current_stamp))
            continue;
        if (table.shape[column].attgenerated)
            add_columns_read(build_column_default(relation, columns[position] + 1), columns);
        else if (contains(table.layout.all_columns(), column) || contains(table.fresh_columns, column) ||
                 contains(table.order.columns(), column))
            return true;
    }
    return false;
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
            errhint("Remove it with: %s; or, to keep no history, register with history => false.", remedy));
}

void create_index(const Table &table, const char *label, Columns columns, bool unique, const char *predicate) {
    const Oid schema = get_rel_namespace(table.oid);
    const char *name = ChooseRelationName(table.name, nullptr, label, schema, true);
    const bool nullable =
        std::any_of(columns.begin(), columns.end(), [&](int column) { return !table.shape[column].attnotnull; });
    Statement(psprintf("CREATE %sINDEX %s ON %s (%s)%s%s", unique ? "UNIQUE " : "", quote_identifier(name),
                       table.sql_name(), table.shape.list(columns), unique && nullable ? " NULLS NOT DISTINCT" : "",
                       predicate ? psprintf(" WHERE %s", predicate) : ""))
        .run();
    CreateComments(get_relname_relid(name, schema), RelationRelationId, 0, own_index_comment);
    CommandCounterIncrement();
}

}  // namespace

Array<int> primary_key_of(Relation relation) {
    Array<int> columns;
    for_each_index(relation, [&](Relation index) {
        if (index->rd_index->indisprimary)
            columns = columns_of(index);
    });
    return columns;
}

Indexes find_indexes(Relation relation, const Table &table) {
    Indexes found;
    Oid plain = InvalidOid;
    for_each_index(relation, [&](Relation index) {
        const bool on_key = starts_with_key(index, table);
        found.keys_can_collide |= index->rd_index->indisexclusion || (index->rd_index->indisunique && !on_key);
        if (!on_key)
            return;
        const Oid oid = RelationGetRelid(index);
        if (!OidIsValid(found.versions) && finds_versions(index, table))
            found.versions = oid;
        if (!holds_current_rows(index, table))
            return;
        Oid &best = enforces_one_row(index, table) ? found.current : plain;
        if (!OidIsValid(best))
            best = oid;
    });
    found.current_is_unique = OidIsValid(found.current);
    if (!found.current_is_unique && unique_index_columns(table).empty())
        found.current = plain;
    return found;
}

void require_indexes(const Table &table) {
    if (!OidIsValid(table.indexes.current) || (table.registration.history && !OidIsValid(table.indexes.versions)))
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" lacks an index on its key (%s)", table.name, table.shape.list(table.key.columns())),
            errdetail("An index was dropped or no longer fits since the table was registered."),
            errhint("Call merge_history.register() again, with the same arguments, to create it."));
}

Array<const char *> obsolete_index_statements(Relation relation, const Table &table) {
    Array<const char *> statements;
    for_each_index(relation, [&](Relation index) {
        const Oid oid = RelationGetRelid(index);
        if (oid != table.indexes.current && oid != table.indexes.versions && is_ours(index))
            statements.push(psprintf("DROP INDEX %s", qualified_name(oid)));
    });
    return statements;
}

void check_unique_indexes(const Table &table) {
    for (const Oid member : members_of(table.oid, AccessShareLock)) {
        Relation relation = table_open(member, NoLock);
        for_each_index(relation, [&](Relation index) { check_allows_versions(relation, index, table); });
        table_close(relation, NoLock);
    }
}

void create_missing_indexes(const Table &table) {
    const bool history = table.registration.history;
    if (history && !OidIsValid(table.indexes.versions))
        create_index(table, "versions", version_index_columns(table), false, nullptr);
    if (OidIsValid(table.indexes.current))
        return;
    const Array<int> unique = unique_index_columns(table);
    create_index(table, history ? "current" : "key", unique.empty() ? table.key.columns() : Columns(unique),
                 !unique.empty(), history ? table.layout.current_sql() : nullptr);
}

bool guards_key(const Table &table, Oid index) {
    bool guards = false;
    Relation relation = table_open(table.oid, NoLock);
    for_each_index(relation, [&](Relation candidate) {
        if (belongs_to(index, RelationGetRelid(candidate)))
            guards = starts_with_key(candidate, table) && enforces_one_row(candidate, table);
    });
    table_close(relation, NoLock);
    return guards;
}

}  // namespace mh
