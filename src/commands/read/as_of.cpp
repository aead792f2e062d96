#include "commands/read/as_of.h"

#include "catalog/run_log.h"
#include "commands/read/version_type.h"
#include "query/fragments.h"

namespace mh {
namespace {

struct Expansion {
    Expr *condition;
    Oid table;
};

Expansion expand(Node *version, Node *point) {
    const bool by_run = getBaseType(exprType(point)) == INT8OID;
    const char *function = by_run ? "as_of_run" : "as_of";
    const VersionType type(exprType(version), by_run ? run_stamp : valid_from_stamp, function);
    const Table &table = type.table();
    table.require_history(function);
    if (by_run) {
        table.refuse_event_time(function);
        if (!table.has_log || (table.distribution && table.registration.rewritten_run > 0))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("as_of_run cannot be answered on a worker, which lacks the log of runs"),
                    errhint("Use merge_history.known_at_run()."));
        table.layout.require(function, {run_stamp, closed_run_stamp});
    } else {
        table.layout.require(function, {valid_from_stamp, valid_to_stamp});
    }

    const auto select_field = [&](const char *column) {
        const auto &field = type.field(column);
        FieldSelect *select = makeNode(FieldSelect);
        select->arg = reinterpret_cast<Expr *>(version);
        select->fieldnum = field.attnum;
        select->resulttype = field.atttypid;
        select->resulttypmod = field.atttypmod;
        select->resultcollid = field.attcollation;
        return reinterpret_cast<Node *>(select);
    };
    if (!by_run && IsA(point, Const) && exprType(point) == TIMESTAMPTZOID && !castNode(Const, point)->constisnull)
        table.clock().refuse_other_day(DatumGetTimestampTz(castNode(Const, point)->constvalue),
                                       "the time given to as_of");
    const char *run =
        table.registration.rewritten_run > 0 ? psprintf("merge_history.traceable_run($1, '%u')", table.oid) : "$1";
    const char *sql = by_run ? table.layout.valid_after_run_sql(run, "$2")
                             : table.layout.valid_at_sql("$1", getBaseType(exprType(point)));
    return {parse_condition(sql, select_field, std::array{point, version}), table.oid};
}

struct Evaluator {
    Oid row_type;
    ExprState *condition;
    ExprContext *context;
};

Evaluator *make_evaluator(Oid row_type, Oid point_type) {
    ParamListInfo values = makeParamList(2);
    const auto parameter = [&](int position, Oid type) {
        values->params[position] = {0, false, 0, type};
        return new_parameter(position + 1, type);
    };
    Expr *condition = expand(parameter(0, row_type), parameter(1, point_type)).condition;
    ExprContext *context = CreateStandaloneExprContext();
    context->ecxt_param_list_info = values;
    return make<Evaluator>(Evaluator{row_type, ExecInitExpr(expression_planner(condition), nullptr), context});
}

}  // namespace

Node *simplify_as_of(const SupportRequestSimplify &request) {
    auto *version = static_cast<Node *>(linitial(request.fcall->args));
    auto *point = static_cast<Node *>(lsecond(request.fcall->args));
    // A record variable of PL/pgSQL knows its type only when it has a value.
    if (exprType(version) == RECORDOID && (IsA(version, Param) || IsA(version, Const)))
        return nullptr;
    auto *arguments = reinterpret_cast<Node *>(request.fcall->args);
    if (expression_returns_set(arguments))
        return nullptr;

    const Expansion expansion = expand(version, point);
    // The comparisons name each argument more than once.
    if (contain_volatile_functions(arguments))
        return nullptr;
    // So that a new registration renews the plan, also where the query names only a partition.
    if (request.root && request.root->glob)
        request.root->glob->relationOids = lappend_oid(request.root->glob->relationOids, expansion.table);
    return eval_const_expressions(request.root, reinterpret_cast<Node *>(expansion.condition));
}

int64 traceable_run(FunctionCallInfo call) {
    const int64 run = DatumGetInt64(call->args[0].value);
    // It is asked for each row. If a run is traceable, so are all later ones.
    auto *&first_traceable = reinterpret_cast<std::pair<TimestampTz, int64> *&>(call->flinfo->fn_extra);
    if (first_traceable && first_traceable->first == GetCurrentStatementStartTimestamp() &&
        run >= first_traceable->second)
        return run;
    if (const int64 rewritten_run =
            last_rewriting_run(table_for_reading(DatumGetObjectId(call->args[1].value)).registration, run))
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("as_of_run cannot answer for run " INT64_FORMAT, run),
            errdetail("Run " INT64_FORMAT " rewrote earlier versions, so the table no longer has them as they were.",
                      rewritten_run),
            errhint("Use merge_history.known_at_run()."));
    if (!first_traceable)
        first_traceable = in_context(call->flinfo->fn_mcxt, make<std::pair<TimestampTz, int64>>);
    *first_traceable = {GetCurrentStatementStartTimestamp(), run};
    return run;
}

Datum evaluate_as_of(FunctionCallInfo call) {
    FmgrInfo *function = call->flinfo;
    Datum version = call->args[0].value;
    const Oid row_type = row_type_of(call);

    auto *evaluator = static_cast<Evaluator *>(function->fn_extra);
    if (!evaluator || evaluator->row_type != row_type)
        function->fn_extra = evaluator =
            in_context(function->fn_mcxt, [&] { return make_evaluator(row_type, get_fn_expr_argtype(function, 1)); });
    evaluator->context->ecxt_param_list_info->params[0].value = version;
    evaluator->context->ecxt_param_list_info->params[1].value = call->args[1].value;
    return ExecEvalExpr(evaluator->condition, evaluator->context, &call->isnull);
}

}  // namespace mh
