#include "read/converter.h"

#include "query/fragments.h"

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

}  // namespace

Converter::Converter(const Shape &shape, TupleDesc input, const Packing &packing)
    : row(shape.new_row()),
      shape_(shape),
      input_descriptor_(input),
      rule_(packing.rule),
      identifying_steps_(std::max(rule_.key_width, rule_.identifying_width)),
      can_skip_(rule_.skip_value_position != no_column || rule_.absent_position != no_column) {
    const auto is_text = [&](int position) {
        return position < input->natts && is_text_type(getBaseType(TupleDescAttr(input, position)->atttypid));
    };
    for (const PackedColumn &packed : packing.columns) {
        // A NULL that stands for the stored value must not meet a NOT NULL domain.
        const bool keeps_null = rule_.skip_nulls && steps_.size() >= rule_.key_width;
        steps_.push({packed.column, packed.position, plan_cast(packed.column, packed.position), keeps_null,
                     rule_.skip_value_position != no_column && is_text(packed.position)});
        if (steps_.size() <= identifying_steps_ && packed.position < input->natts)
            identifying_width_ = std::max(identifying_width_, packed.position + 1);
    }
    if (can_skip_)
        skipped = ColumnSet::make(shape.width());
    snapshot_is_text_ = rule_.snapshot_position != no_column && is_text(rule_.snapshot_position);
}

ExprState *Converter::prepare(Node *cast) {
    assign_expr_collations(nullptr, cast);
    parallel_safe_ = parallel_safe_ && mh::is_parallel_safe(cast);
    if (!context_)
        context_ = CreateStandaloneExprContext();
    return ExecInitExpr(expression_planner(reinterpret_cast<Expr *>(cast)), nullptr);
}

ExprState *Converter::plan_cast(int column, int position) {
    const auto &to = shape_[column];
    if (position >= PackedColumn::first_null_position)
        return prepare(
            assign(reinterpret_cast<Node *>(makeNullConst(getBaseType(to.atttypid), -1, to.attcollation)), to));
    const auto &from = *TupleDescAttr(input_descriptor_, position);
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
                errmsg("column \"%s\" is of type %s but the source's is of type %s", shape_.name(column),
                       format_type_be(to.atttypid), format_type_be(from.atttypid)),
                errhint("Cast it in the source query."));
    if (IsA(cast, RelabelType) && castNode(RelabelType, cast)->arg == reinterpret_cast<Expr *>(input))
        return nullptr;
    return prepare(cast);
}

bool Converter::has_only_nulls(const Row &input) const {
    int nulls = 0;
    for (int position = 0; position < rule_.source_width; ++position) {
        if (position == rule_.snapshot_position)
            continue;
        if (!input.nulls[position])
            return false;
        ++nulls;
    }
    return nulls >= 2;
}

bool Converter::is_skipped(const Step &step, const Row &input) const {
    if (rule_.absent_position != no_column &&
        VARDATA_ANY(DatumGetPointer(input.values[rule_.absent_position]))[step.position])
        return true;
    return step.is_text && !input.nulls[step.position] &&
           datum_image_eq(input.values[step.position], input.values[rule_.skip_value_position], false, -1);
}

Datum Converter::snapshot_time(const Row &input) {
    if (input.nulls[rule_.snapshot_position])
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("source has NULL in snapshot_column"),
                errdetail("The row has key %s.", shape_.show(key(&Step::column), row)),
                errhint("Give each row the time of its snapshot."));
    const Datum value = input.values[rule_.snapshot_position];
    if (!snapshot_is_text_)
        return value;
    const char *given = TextDatumGetCString(value);
    if (last_snapshot_text_.empty() || strcmp(given, last_snapshot_text_.begin()) != 0) {
        last_snapshot_ = input_value(given, TIMESTAMPTZOID, -1);
        last_snapshot_text_.clear();
        last_snapshot_text_.append({given, strlen(given) + 1});
    }
    return last_snapshot_;
}

void Converter::identify(TupleTableSlot *slot) {
    slot_getsomeattrs(slot, identifying_width_);
    take({steps_.begin(), identifying_steps_}, {slot->tts_values, slot->tts_isnull});
}

void Converter::convert(const Row &input, bool is_delete) {
    const std::span<const Step> steps = steps_;
    skipped.clear();
    take(is_delete ? steps.first(identifying_steps_) : steps, input);
    if (is_delete)
        for (const Step &step : steps.subspan(identifying_steps_))
            row.set_null(step.column);
}

void Converter::take(std::span<const Step> steps, const Row &input) {
    const Row from = input_ = input;
    const Row to = row;
    for (const Step &step : steps) {
        if (step.position >= PackedColumn::first_null_position) {
            converting_ = &step;
            to.values[step.column] = ExecEvalExpr(step.cast, context_, &to.nulls[step.column]);
            converting_ = nullptr;
            continue;
        }
        if (can_skip_ && &step >= &steps_[rule_.key_width] && is_skipped(step, from)) {
            to.set_null(step.column);
            skipped.add(step.column);
            continue;
        }
        to.copy(step.column, from, step.position);
        if (!step.cast || (step.keeps_null && from.nulls[step.position]))
            continue;
        context_->caseValue_datum = from.values[step.position];
        context_->caseValue_isNull = from.nulls[step.position];
        converting_ = &step;
        to.values[step.column] = ExecEvalExpr(step.cast, context_, &to.nulls[step.column]);
        converting_ = nullptr;
    }
    for (size_t part = 0; part < rule_.required_order; ++part)
        if (to.nulls[steps_[rule_.key_width + part].column])
            raise_null_order(part);
}

// The key's columns in the table, or its positions in the input.
Array<int> Converter::key(int Step::*side) const {
    Array<int> found;
    for (size_t part = 0; part < rule_.key_width; ++part)
        found.push(steps_[part].*side);
    return found;
}

void Converter::raise_null_order(size_t part) const {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("source has NULL in %s \"%s\"", part == 0 ? "order_column" : "tiebreak_column",
                   shape_.name(steps_[rule_.key_width + part].column)),
            errdetail("The row has key %s.", shape_.show(key(&Step::column), row)),
            errhint("Give each row a value there, for example with coalesce()."));
}

void Converter::explain(ErrorData &error) const {
    if (!converting_)
        return;
    // A plan's inner rows have no column names.
    TupleDesc named = CreateTupleDescCopy(input_descriptor_);
    for (const Step &step : std::span(steps_).first(rule_.key_width))
        TupleDescAttr(named, step.position)->attname = shape_[step.column].attname;
    blame_value(error, shape_.name(converting_->column), Shape(named).show(key(&Step::position), input_));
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
