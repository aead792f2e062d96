// The backend's headers, and every difference between PostgreSQL versions.
#pragma once

#if !defined(__clang__) && __GNUC__ < 16
#error "merge_history needs GCC 16 or later: set CXX"
#endif

// Standard headers come first: port.h redefines printf and its kin.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <new>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

extern "C" {
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/heapam.h"
#include "access/hio.h"
#include "access/htup_details.h"
#include "access/nbtree.h"
#include "access/parallel.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/catalog.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "catalog/index.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/partition.h"
#include "catalog/pg_am.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_partitioned_table.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_publication.h"
#include "catalog/pg_sequence.h"
#include "catalog/pg_statistic_ext.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "catalog/toasting.h"
#include "commands/comment.h"
#include "commands/defrem.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "common/sha2.h"
#include "common/string.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "funcapi.h"
#include "jit/jit.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/analyze.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "parser/parsetree.h"
#include "pgstat.h"
#include "pgtime.h"
#include "port/pg_crc32c.h"
#include "rewrite/rewriteDefine.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rewriteManip.h"
#include "rewrite/rowsecurity.h"
#include "storage/buffile.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "storage/shm_mq.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/multirangetypes.h"
#include "utils/numeric.h"
#include "utils/partcache.h"
#include "utils/rangetypes.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
#include "utils/sortsupport.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"
#include "utils/typcache.h"
#include "utils/uuid.h"
#include "utils/varlena.h"
}

static_assert(PG_VERSION_NUM >= 150000, "merge_history needs PostgreSQL 15 or later");
static_assert(sizeof(Datum) == 8, "merge_history needs a 64-bit platform");

#if PG_VERSION_NUM < 160000
// Empty on 15, which would hide the entry points along with everything else.
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

#if PG_VERSION_NUM < 180000
#define ATTRIBUTE_GENERATED_VIRTUAL 'v'
#endif

#if PG_VERSION_NUM >= 170000
#define F_RANDOM F_RANDOM_
#endif

namespace mh::compat {

inline bool owns_table(Oid table) {
#if PG_VERSION_NUM >= 160000
    return object_ownercheck(RelationRelationId, table, GetUserId());
#else
    return pg_class_ownercheck(table, GetUserId());
#endif
}

using Walker = bool (*)(Node *, void *);
using Mutator = Node *(*)(Node *, void *);

template <typename Result>
auto as_callback(Result (*callback)(Node *, void *)) {
#if PG_VERSION_NUM >= 160000
    return callback;
#else
    // Declared without parameters, which in C++ means none. The cast goes by way of the generic function type.
    return reinterpret_cast<Result (*)()>(reinterpret_cast<void (*)()>(callback));
#endif
}

inline bool walk_expression(Node *node, Walker walker, void *context) {
    return expression_tree_walker(node, as_callback(walker), context);
}

inline bool walk_query(Query *query, Walker walker, void *context, int flags) {
    return query_tree_walker(query, as_callback(walker), context, flags);
}

inline Node *mutate_expression(Node *node, Mutator mutator, void *context) {
    return expression_tree_mutator(node, as_callback(mutator), context);
}

// What an item of a query's select list is, if the query groups by it.
inline const Expr *ungrouped([[maybe_unused]] const Query &query, const Expr *item) {
#if PG_VERSION_NUM >= 180000
    const Var *column = IsA(item, Var) ? reinterpret_cast<const Var *>(item) : nullptr;
    if (column && column->varlevelsup == 0 && rt_fetch(column->varno, query.rtable)->rtekind == RTE_GROUP)
        return static_cast<Expr *>(list_nth(rt_fetch(column->varno, query.rtable)->groupexprs, column->varattno - 1));
#endif
    return item;
}

inline bool has_generated_columns(const TupleConstr &constraints) {
#if PG_VERSION_NUM >= 180000
    return constraints.has_generated_stored || constraints.has_generated_virtual;
#else
    return constraints.has_generated_stored;
#endif
}

// From 18 on, a NOT NULL constraint can be NOT VALID.
inline bool holds_no_null(TupleDesc table, int column) {
#if PG_VERSION_NUM >= 180000
    return TupleDescCompactAttr(table, column)->attnullability == ATTNULLABLE_VALID;
#else
    return TupleDescAttr(table, column)->attnotnull;
#endif
}

inline RangeType *serialize_range(TypeCacheEntry *type, RangeBound *lower, RangeBound *upper) {
#if PG_VERSION_NUM >= 160000
    return range_serialize(type, lower, upper, false, nullptr);
#else
    return range_serialize(type, lower, upper, false);
#endif
}

inline void take_range_table(Query *query, const ParseState *state) {
    query->rtable = state->p_rtable;
#if PG_VERSION_NUM >= 160000
    query->rteperminfos = state->p_rteperminfos;
#endif
}

inline LocalTransactionId local_transaction() {
#if PG_VERSION_NUM >= 170000
    return MyProc->vxid.lxid;
#else
    return MyProc->lxid;
#endif
}

// Without asking for any privilege.
inline void define_index(Oid table, IndexStmt *index) {
#if PG_VERSION_NUM >= 160000
    DefineIndex(table, index, InvalidOid, InvalidOid, InvalidOid, -1, false, false, false, false, true);
#else
    DefineIndex(table, index, InvalidOid, InvalidOid, InvalidOid, false, false, false, false, true);
#endif
}

// For each column of `root`, its number in `partition`.
inline AttrMap *partition_map(TupleDesc partition, TupleDesc root) {
#if PG_VERSION_NUM >= 160000
    return build_attrmap_by_name(partition, root, false);
#else
    return build_attrmap_by_name(partition, root);
#endif
}

inline IndexScanDesc begin_index_scan(Relation table, Relation index, Snapshot snapshot, int keys) {
#if PG_VERSION_NUM >= 180000
    return index_beginscan(table, index, snapshot, nullptr, keys, 0);
#else
    return index_beginscan(table, index, snapshot, keys, 0);
#endif
}

inline void check_permissions(const PlannedStmt &plan) {
#if PG_VERSION_NUM >= 160000
    ExecCheckPermissions(plan.rtable, plan.permInfos, true);
#else
    ExecCheckRTPerms(plan.rtable, true);
#endif
}

// For an update, the backend reads each index's ii_IndexUnchanged if ii_CheckedUnchanged is set, and else asks the
// range table, which our executor states lack.
inline void insert_index_entries(ResultRelInfo *table, TupleTableSlot *slot, EState *state, bool update = false,
                                 [[maybe_unused]] bool only_summarizing = false) {
    if (table->ri_NumIndices == 0)
        return;
    Assert(!update || table->ri_IndexRelationInfo[0]->ii_CheckedUnchanged);
#if PG_VERSION_NUM >= 160000
    list_free(ExecInsertIndexTuples(table, slot, state, update, false, nullptr, NIL, only_summarizing));
#else
    list_free(ExecInsertIndexTuples(table, slot, state, update, false, nullptr, NIL));
#endif
}

// Replaces a row and makes the index entries that the new one needs. `moved` tells whether every index needed one.
inline TM_Result update_row(ResultRelInfo *table, ItemPointer old, TupleTableSlot *slot, EState *state, bool &moved) {
    TM_FailureData failure;
    LockTupleMode lock_mode;
#if PG_VERSION_NUM >= 160000
    TU_UpdateIndexes indexes = TU_None;
#else
    bool indexes = false;
#endif
    const TM_Result result =
        table_tuple_update(table->ri_RelationDesc, old, slot, state->es_output_cid, state->es_snapshot, InvalidSnapshot,
                           true, &failure, &lock_mode, &indexes);
#if PG_VERSION_NUM >= 160000
    moved = indexes == TU_All;
    if (result == TM_Ok && indexes != TU_None)
        insert_index_entries(table, slot, state, true, indexes == TU_Summarizing);
#else
    moved = indexes;
    if (result == TM_Ok && indexes)
        insert_index_entries(table, slot, state, true);
#endif
    return result;
}

}  // namespace mh::compat
