#include "table/indexes.h"

#include "query/fragments.h"
#include "query/steering.h"

namespace mh {
namespace {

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
    if (!table.keeps_history() || !predicate)
        return !table.keeps_history() && !predicate;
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
    return column != no_column &&
           (column == layout.column(current_stamp) ||
            (column == layout.column(valid_to_stamp) && !table.registration.open_end && !layout.period.is_range()));
}

bool enforces_one_row(Relation index, const Table &table) {
    if (!index->rd_index->indisunique || !index->rd_index->indimmediate)
        return false;
    const Array<int> columns = columns_of(index);
    return std::ranges::all_of(columns, [&](int column) {
        if (!contains(table.key.columns(), column) && !is_constant_while_current(table, column))
            return false;
        return index->rd_index->indnullsnotdistinct || table.shape.holds_no_null(column) ||
               column == table.layout.column(current_stamp);
    });
}

Array<int> columns_read_by(Relation index) {
    Array<int> columns = columns_of(index);
    add_columns_read(reinterpret_cast<Node *>(RelationGetIndexExpressions(index)), columns);
    add_columns_read(reinterpret_cast<Node *>(RelationGetIndexPredicate(index)), columns);
    return columns;
}

bool finds_versions(Relation index, const Table &table) {
    const bool forbids_versions =
        index->rd_index->indisunique && columns_of(index).size() == table.key.columns().size();
    if (!table.keeps_history() || RelationGetIndexPredicate(index) || forbids_versions)
        return false;
    if (table.kind != Kind::events)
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

}  // namespace

void for_each_index(Relation relation, FunctionRef<void(Relation)> visit) {
    List *indexes = RelationGetIndexList(relation);
    for (int position = 0; position < list_length(indexes); ++position) {
        Relation index = index_open(list_nth_oid(indexes, position), AccessShareLock);
        visit(index);
        index_close(index, AccessShareLock);
    }
}

Array<int> columns_of(Relation index) {
    Array<int> columns;
    for (int position = 0; position < index->rd_index->indnkeyatts; ++position)
        columns.push(index->rd_index->indkey.values[position] - 1);
    return columns;
}

Array<int> version_index_columns(const Table &table) {
    Array<int> columns(table.key.columns());
    if (table.kind == Kind::events)
        columns.append(table.order.columns());
    else if (columns.size() < INDEX_MAX_KEYS)
        columns.append(table.layout.columns({valid_from_stamp}));
    return columns;
}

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
            possible = column != no_column && contains(columns, column) &&
                       by->partcollation[part] == table.shape[column].attcollation;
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
        if (index->rd_index->indisexclusion || (index->rd_index->indisunique && !on_key)) {
            found.keys_can_collide = true;
            found.colliding_columns =
                without(concatenated({found.colliding_columns, columns_read_by(index)}), table.key.columns());
        }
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
    if (!OidIsValid(table.indexes.current) || (table.keeps_history() && !OidIsValid(table.indexes.versions)))
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" lacks an index on its key (%s)", table.name, table.shape.list(table.key.columns())),
            errdetail("An index was dropped or no longer fits since the table was registered."),
            errhint("Call merge_history.register() again, with the same arguments, to create it."));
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
