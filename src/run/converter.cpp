#include "run/converter.h"

namespace mh {
namespace {

Node *assign(Node *value, const FormData_pg_attribute &column) {
    return coerce_to_target_type(nullptr, value, exprType(value), column.atttypid, column.atttypmod,
                                 COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
}

Node *call(Oid function, Oid type, std::initializer_list<Node *> arguments) {
    List *list = NIL;
    for (Node *argument : arguments)
        list = lappend(list, argument);
    return reinterpret_cast<Node *>(makeFuncExpr(function, type, list, InvalidOid, InvalidOid, COERCE_IMPLICIT_CAST));
}

Node *constant(Oid type, Datum value) {
    return reinterpret_cast<Node *>(makeConst(type, -1, InvalidOid, sizeof(int32), value, false, true));
}

// As COPY does. Unlike a cast, that shows the input function the type's modifier: '5' is five minutes to an interval
// minute.
Node *parse_as(Node *value, const FormData_pg_attribute &column) {
    // By way of text, which drops the padding of char(n).
    Node *text = coerce_to_target_type(nullptr, value, exprType(value), TEXTOID, -1, COERCION_ASSIGNMENT,
                                       COERCE_IMPLICIT_CAST, -1);
    int32 modifier = column.atttypmod;
    const Oid type = getBaseTypeAndTypmod(column.atttypid, &modifier);
    Oid input = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(type, &input, &parameter);
    Node *parsed = call(input, type,
                        {call(F_TEXTOUT, CSTRINGOID, {text}), constant(OIDOID, ObjectIdGetDatum(parameter)),
                         constant(INT4OID, Int32GetDatum(modifier))});
    return reinterpret_cast<Node *>(
        makeRelabelType(reinterpret_cast<Expr *>(parsed), type, modifier, InvalidOid, COERCE_IMPLICIT_CAST));
}

bool is_parallel_unsafe(Node *expression) {
    Query *query = makeNode(Query);
    query->targetList = lappend(NIL, expression);
    return max_parallel_hazard(query) != PROPARALLEL_SAFE;
}

}  // namespace

Converter::Converter(const Table &table, const Source &source, const ColumnPlan &plan, bool skip_nulls)
    : table_(table),
      source_(source),
      identifying_steps_(table.key.columns().size() + table.order.columns().size()),
      row_(table.shape.new_row()) {
    for (const int column : plan.key_first) {
        const int position = plan.position_in_source[column];
        // A NULL that stands for the stored value must not meet a NOT NULL domain.
        const bool keeps_null = skip_nulls && steps_.size() >= table.key.columns().size();
        steps_.push({column, position, plan_cast(column, position), keeps_null});
        if (steps_.size() <= identifying_steps_)
            identifying_width_ = std::max(identifying_width_, position + 1);
    }
    if (static_cast<int>(steps_.size()) != source.width() || source.has_delete_when() ||
        std::ranges::any_of(steps_, &Step::cast))
        return;
    verbatim_layout_.resize(steps_.size());
    for (const Step &step : steps_)
        verbatim_layout_[step.position] = step.column;
}

ExprState *Converter::plan_cast(int column, int position) {
    const auto &from = source_[position];
    const auto &to = table_.shape[column];
    if (from.atttypid == to.atttypid && (to.atttypmod < 0 || to.atttypmod == from.atttypmod))
        return nullptr;

    CaseTestExpr *placeholder = makeNode(CaseTestExpr);
    placeholder->typeId = from.atttypid;
    placeholder->typeMod = from.atttypmod;
    placeholder->collation = from.attcollation;
    auto *input = reinterpret_cast<Node *>(placeholder);
    // The fields of an anonymous record have no types yet.
    const bool is_record = from.atttypid == RECORDOID && type_is_rowtype(to.atttypid);
    Node *cast = is_record ? nullptr : assign(input, to);
    if (!cast && (is_record || TypeCategory(from.atttypid) == TYPCATEGORY_STRING))
        cast = assign(parse_as(input, to), to);
    if (!cast)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" is of type %s but the source's is of type %s", table_.shape.name(column),
                       format_type_be(to.atttypid), format_type_be(from.atttypid)),
                errhint("Cast it in the source query."));
    if (IsA(cast, RelabelType) && castNode(RelabelType, cast)->arg == reinterpret_cast<Expr *>(input))
        return nullptr;

    assign_expr_collations(nullptr, cast);
    parallel_safe_ = parallel_safe_ && !is_parallel_unsafe(cast);
    if (!context_)
        context_ = CreateStandaloneExprContext();
    return ExecInitExpr(expression_planner(reinterpret_cast<Expr *>(cast)), nullptr);
}

HeapTuple Converter::verbatim_tuple(TupleTableSlot *slot) const {
    const auto width = static_cast<int>(verbatim_layout_.size());
    if (!TTS_IS_BUFFERTUPLE(slot) || slot->tts_tupleDescriptor->natts != width)
        return nullptr;
    HeapTuple tuple = reinterpret_cast<BufferHeapTupleTableSlot *>(slot)->base.tuple;
    return tuple && static_cast<int>(HeapTupleHeaderGetNatts(tuple->t_data)) == width && !HeapTupleHasExternal(tuple)
               ? tuple
               : nullptr;
}

const Row &Converter::identify(TupleTableSlot *slot) {
    slot_getsomeattrs(slot, identifying_width_);
    take({steps_.begin(), identifying_steps_}, {slot->tts_values, slot->tts_isnull});
    return row_;
}

const Row &Converter::convert(const Row &input, bool is_delete) {
    const std::span<const Step> steps = steps_;
    take(is_delete ? steps.first(identifying_steps_) : steps, input);
    if (is_delete)
        for (const Step &step : steps.subspan(identifying_steps_))
            row_.set_null(step.column);
    return row_;
}

void Converter::take(std::span<const Step> steps, const Row &input) {
    const Row from = input_ = input;
    const Row to = row_;
    for (const Step &step : steps) {
        to.copy(step.column, from, step.position);
        if (!step.cast || (step.keeps_null && from.nulls[step.position]))
            continue;
        context_->caseValue_datum = from.values[step.position];
        context_->caseValue_isNull = from.nulls[step.position];
        converting_ = &step;
        to.values[step.column] = ExecEvalExpr(step.cast, context_, &to.nulls[step.column]);
        converting_ = nullptr;
    }
    if (table_.has_order())
        check_order();
}

void Converter::check_order() const {
    const Columns order = table_.order.columns();
    for (const int column : table_.registration.event_time ? order : order.first(1))
        if (row_.nulls[column])
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("source has NULL in %s \"%s\"", column == order[0] ? "order_column" : "tiebreak_column",
                           table_.shape.name(column)),
                    errdetail("The row has key %s.", table_.show_key(row_)),
                    errhint("Give each row a value there, for example with coalesce()."));
}

const char *Converter::input_key() const {
    Array<int> positions;
    for (size_t part = 0; part < table_.key.columns().size(); ++part)
        positions.push(steps_[part].position);
    return source_.show(positions, input_);
}

void Converter::explain(ErrorData &error) const {
    if (converting_)
        blame_value(error, table_.shape.name(converting_->column), input_key());
}

void blame_value(ErrorData &error, const char *column, const char *key) {
    const int category = ERRCODE_TO_CATEGORY(error.sqlerrcode);
    if (category == ERRCODE_OPERATOR_INTERVENTION || category == ERRCODE_INSUFFICIENT_RESOURCES)
        return;
    error.message = psprintf("source value does not fit column \"%s\": %s", column, error.message);
    error.detail = psprintf("The row has key %s.%s%s", key, error.detail ? " " : "", error.detail ? error.detail : "");
    if (!error.hint)
        error.hint = pstrdup("Correct the value, or convert it in the source query.");
    error.column_name = pstrdup(column);
}

}  // namespace mh
