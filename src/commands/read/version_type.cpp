#include "commands/read/version_type.h"

#include "commands/citus/marker.h"

namespace mh {
namespace {

// Where a view's column comes from. `path` tells apart two uses of one table.
struct Origin {
    Oid table = InvalidOid;
    const char *column = nullptr;
    const char *path = "";
};

Origin trace_relation(Oid relation, AttrNumber number, const char *path);

Origin trace_query(const Query &query, AttrNumber number, const char *path) {
    check_stack_depth();
    const TargetEntry *entry = query.setOperations ? nullptr : get_tle_by_resno(query.targetList, number);
    const Expr *item = entry ? compat::ungrouped(query, entry->expr) : nullptr;
    const Var *column = item && IsA(item, Var) ? reinterpret_cast<const Var *>(item) : nullptr;
    if (!column || column->varlevelsup > 0 || column->varattno <= 0)
        return {};
    const RangeTblEntry *from = rt_fetch(column->varno, query.rtable);
    path = psprintf("%s/%d", path, column->varno);
    if (from->rtekind == RTE_SUBQUERY)
        return trace_query(*from->subquery, column->varattno, path);
    return from->rtekind == RTE_RELATION ? trace_relation(from->relid, column->varattno, path) : Origin{};
}

Origin trace_relation(Oid relation, AttrNumber number, const char *path) {
    if (get_rel_relkind(relation) != RELKIND_VIEW)
        return {relation, get_attname(relation, number, false), path};
    Relation view = relation_open(relation, AccessShareLock);
    const Origin origin = trace_query(*get_view_query(view), number, path);
    relation_close(view, NoLock);
    return origin;
}

const Table *table_or_ancestor(Oid relation) {
    List *lineage = lcons_oid(relation, get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL);
    for (int position = 0; position < list_length(lineage); ++position) {
        LockRelationOid(list_nth_oid(lineage, position), AccessShareLock);
        if (const Table *table = find_table(list_nth_oid(lineage, position)))
            return table;
    }
    // Citus sends some queries to a shard as they were written.
    for (int position = 0; has_citus() && position < list_length(lineage); ++position)
        if (has_marker(list_nth_oid(lineage, position))) {
            Table &shard = describe(in_context(
                TopTransactionContext, [&] { return registration_by_marker(list_nth_oid(lineage, position)); }));
            shard.has_log = false;
            return &shard;
        }
    return nullptr;
}

[[noreturn]] void raise_unknown_table(const char *function, const char *detail) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("%s cannot tell which registered table this row is from", function), errdetail("%s", detail),
            errhint("Pass the table's own alias, inside the subquery or view if there is one: "
                    "SELECT ... FROM customer c WHERE merge_history.%s(c, ...).",
                    function));
}

}  // namespace

VersionType::VersionType(Oid row_type, Stamp leading, const char *function)
    : function_(function), relation_(get_typ_typrelid(row_type)) {
    if (!OidIsValid(relation_) || get_rel_relkind(relation_) == RELKIND_COMPOSITE_TYPE)
        raise_unknown_table(function, psprintf("Its first argument is of type %s.", format_type_be(row_type)));
    shape_ = make<Shape>(shape_of(relation_));
    if (get_rel_relkind(relation_) == RELKIND_VIEW) {
        trace_view(leading);
        return;
    }
    table_ = table_or_ancestor(relation_);
    if (!table_)
        table_ = &registered_table(relation_);
    for (int field = 0; field < shape_->width(); ++field)
        columns_.push(shape_->name(field));
}

void VersionType::trace_view(Stamp leading) {
    Array<Origin> origins;
    const char *path = nullptr;
    for (int field = 0; field < shape_->width(); ++field) {
        const Origin origin = trace_relation(relation_, static_cast<AttrNumber>(field + 1), "");
        origins.push(origin);
        const Table *table = OidIsValid(origin.table) ? table_or_ancestor(origin.table) : nullptr;
        if (!table || !table->layout.has(leading) ||
            table->shape.find_exactly(origin.column) != table->layout.column(leading))
            continue;
        if (path && strcmp(path, origin.path) != 0)
            raise_unknown_table(function_,
                                psprintf("View \"%s\" shows more than one history.", get_rel_name(relation_)));
        path = origin.path;
        table_ = table;
    }
    if (!path)
        raise_unknown_table(function_, psprintf("View \"%s\" does not show the %s of a registered table.",
                                                get_rel_name(relation_), stamp_arguments[leading]));
    for (const Origin &origin : origins)
        columns_.push(strcmp(origin.path, path) == 0 ? origin.column : nullptr);
}

const FormData_pg_attribute &VersionType::field(const char *column) const {
    const int field = match_name_exactly(columns_, column);
    if (field == no_column)
        raise_unknown_table(function_, psprintf("View \"%s\" does not show column \"%s\" of table \"%s\".",
                                                get_rel_name(relation_), column, table_->name));
    return (*shape_)[field];
}

}  // namespace mh
