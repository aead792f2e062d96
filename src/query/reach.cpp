#include "query/reach.h"

namespace mh {
namespace {

bool is_built_in(Oid object) { return object < FirstUnpinnedObjectId; }

// Those that run no code but that of their functions and types.
bool is_known_node(const Node *node) {
    switch (nodeTag(node)) {
        case T_ArrayCoerceExpr:
        case T_ArrayExpr:
        case T_BooleanTest:
        case T_BoolExpr:
        case T_CaseExpr:
        case T_CaseTestExpr:
        case T_CoalesceExpr:
        case T_CoerceToDomain:
        case T_CoerceToDomainValue:
        case T_CoerceViaIO:
        case T_CollateExpr:
        case T_Const:
        case T_DistinctExpr:
        case T_FieldSelect:
        case T_FuncExpr:
        case T_MinMaxExpr:
        case T_NamedArgExpr:
        case T_NextValueExpr:
        case T_NullIfExpr:
        case T_NullTest:
        case T_OpExpr:
        case T_RelabelType:
        case T_RowCompareExpr:
        case T_RowExpr:
        case T_ScalarArrayOpExpr:
        case T_SQLValueFunction:
        case T_SubscriptingRef:
        case T_Var:
            return true;
        default:
            return false;
    }
}

Reach reach_of_function(Oid function) {
    if (function == F_NEXTVAL || function == F_RANDOM)
        return Reach::session;
    HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!row)
        return Reach::unknown;
    const auto *form = reinterpret_cast<Form_pg_proc>(GETSTRUCT(row));
    const bool is_compiled = form->prolang == INTERNALlanguageId || form->prolang == ClanguageId;
    const bool is_known = form->proparallel == PROPARALLEL_SAFE && (is_compiled || is_built_in(function));
    ReleaseSysCache(row);
    return is_known ? Reach::arguments : Reach::unknown;
}

}  // namespace

ReachOf &ReachOf::function(Oid function) {
    if (OidIsValid(function))
        reach_ = std::max(reach_, reach_of_function(function));
    return *this;
}

ReachOf &ReachOf::expression(const void *node) {
    visit(static_cast<Node *>(const_cast<void *>(node)), this);
    return *this;
}

ReachOf &ReachOf::stored_expression(int cache, Oid key, AttrNumber column) {
    HeapTuple row = SearchSysCache1(cache, ObjectIdGetDatum(key));
    if (!row)
        return *this;
    bool null = true;
    const Datum stored = SysCacheGetAttr(cache, row, column, &null);
    const void *node = null ? nullptr : stringToNode(TextDatumGetCString(stored));
    ReleaseSysCache(row);
    return expression(node);
}

bool ReachOf::visit(Node *node, void *self) {
    auto &found = *static_cast<ReachOf *>(self);
    if (!node || IsA(node, List))
        return compat::walk_expression(node, visit, self);
    if (!is_known_node(node)) {
        found.reach_ = Reach::unknown;
        return true;
    }
    if (IsA(node, NextValueExpr))
        found.reach_ = std::max(found.reach_, Reach::session);
    // The planner adds the arguments that a call leaves to their defaults.
    if (IsA(node, FuncExpr))
        found.stored_expression(PROCOID, castNode(FuncExpr, node)->funcid, Anum_pg_proc_proargdefaults);
    const auto add_function = [](Oid function, void *to) {
        static_cast<ReachOf *>(to)->function(function);
        return false;
    };
    check_functions_in_node(node, add_function, self);
    found.type(exprType(node));
    return compat::walk_expression(node, visit, self);
}

void ReachOf::add_domain_checks(Oid domain) {
    Relation constraints = table_open(ConstraintRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_constraint_contypid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(domain));
    SysScanDesc scan = systable_beginscan(constraints, ConstraintTypidIndexId, true, nullptr, 1, &key);
    while (HeapTuple row = systable_getnext(scan))
        stored_expression(CONSTROID, reinterpret_cast<Form_pg_constraint>(GETSTRUCT(row))->oid,
                          Anum_pg_constraint_conbin);
    systable_endscan(scan);
    table_close(constraints, AccessShareLock);
}

ReachOf &ReachOf::type(Oid oid) {
    if (is_built_in(oid) || std::ranges::contains(types_, oid))
        return *this;
    check_stack_depth();
    types_.push(oid);
    const TypeCacheEntry *entry = lookup_type_cache(oid, TYPECACHE_CMP_PROC | TYPECACHE_HASH_PROC);
    function(entry->cmp_proc).function(entry->hash_proc);
    if (entry->typtype == TYPTYPE_DOMAIN) {
        add_domain_checks(oid);
        HeapTuple row = SearchSysCache1(TYPEOID, ObjectIdGetDatum(oid));
        const Oid over = reinterpret_cast<Form_pg_type>(GETSTRUCT(row))->typbasetype;
        ReleaseSysCache(row);
        return type(over);
    }
    if (type_is_array(oid))
        return type(get_element_type(oid));
    if (entry->typtype == TYPTYPE_COMPOSITE) {
        TupleDesc fields = lookup_rowtype_tupdesc_copy(oid, -1);
        for (int field = 0; field < fields->natts; ++field)
            type(TupleDescAttr(fields, field)->atttypid);
        return *this;
    }
    if (entry->typtype == TYPTYPE_MULTIRANGE)
        type(get_multirange_range(oid));
    if (entry->typtype == TYPTYPE_RANGE) {
        const TypeCacheEntry *range = lookup_type_cache(oid, TYPECACHE_RANGE_INFO);
        function(range->rng_cmp_proc_finfo.fn_oid).function(range->rng_canonical_finfo.fn_oid);
        function(range->rng_subdiff_finfo.fn_oid).type(range->rngelemtype->type_id);
    }
    Oid input = InvalidOid;
    Oid output = InvalidOid;
    Oid parameter = InvalidOid;
    bool is_varlena = false;
    getTypeInputInfo(oid, &input, &parameter);
    getTypeOutputInfo(oid, &output, &is_varlena);
    Oid cast = InvalidOid;
    has_json_cast_ |= find_coercion_pathway(JSONOID, oid, COERCION_EXPLICIT, &cast) == COERCION_PATH_FUNC;
    return function(input).function(output).function(cast);
}

}  // namespace mh
