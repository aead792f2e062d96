#include "read/cast.h"

#include "query/reach.h"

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
    // A literal without a type is a C string already. Others go by way of text, which drops the padding of char(n).
    if (exprType(value) != CSTRINGOID)
        value = call(F_TEXTOUT, CSTRINGOID,
                     {coerce_to_target_type(nullptr, value, exprType(value), TEXTOID, -1, COERCION_ASSIGNMENT,
                                            COERCE_IMPLICIT_CAST, -1)});
    int32 modifier = column.atttypmod;
    const Oid type = getBaseTypeAndTypmod(column.atttypid, &modifier);
    Oid input = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(type, &input, &parameter);
    Node *parsed =
        call(input, type,
             {value, constant(OIDOID, ObjectIdGetDatum(parameter)), constant(INT4OID, Int32GetDatum(modifier))});
    return reinterpret_cast<Node *>(
        makeRelabelType(reinterpret_cast<Expr *>(parsed), type, modifier, InvalidOid, COERCE_IMPLICIT_CAST));
}

Node *placeholder(Oid type, int32 modifier, Oid collation) {
    CaseTestExpr *node = makeNode(CaseTestExpr);
    node->typeId = type == UNKNOWNOID ? CSTRINGOID : type;
    node->typeMod = modifier;
    node->collation = collation;
    return reinterpret_cast<Node *>(node);
}

}  // namespace

// Makes rows of a composite type from anonymous ones, whose fields have types only once there is a value.
class RowCast {
public:
    explicit RowCast(Oid type) : to_(lookup_rowtype_tupdesc_copy(type, -1)), row_(null_row(to_->natts)) {
        for (int field = 0; field < to_->natts; ++field)
            if (!TupleDescAttr(to_, field)->attisdropped)
                fields_.push(field);
    }

    Datum operator()(Datum value) {
        HeapTupleHeader header = DatumGetHeapTupleHeader(value);
        const Source &source = source_for(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
        const Row given = fields_of(value, source.descriptor);
        for (size_t place = 0; place < fields_.size(); ++place) {
            const int field = fields_[place];
            row_.copy(field, given, source.fields[place].position);
            if (const Cast *cast = source.fields[place].cast)
                cast->apply(row_.values[field], row_.nulls[field]);
        }
        return HeapTupleGetDatum(heap_form_tuple(to_, row_.values, row_.nulls));
    }

private:
    struct Field {
        int position;
        const Cast *cast;
    };
    struct Source {
        TupleDesc descriptor;
        Array<Field> fields;
    };

    const Source &source_for(Oid type, int32 modifier) {
        for (const Source &source : sources_)
            if (source.descriptor->tdtypeid == type && source.descriptor->tdtypmod == modifier)
                return source;
        in_context(owner_, [&] { sources_.push(plan(lookup_rowtype_tupdesc_copy(type, modifier))); });
        return sources_.back();
    }

    Source plan(TupleDesc from) const {
        Source source = {from, {}};
        for (int position = 0; position < from->natts; ++position)
            if (!TupleDescAttr(from, position)->attisdropped)
                source.fields.push({position, nullptr});
        if (source.fields.size() != fields_.size())
            ereport(ERROR, errcode(ERRCODE_CANNOT_COERCE),
                    errmsg("cannot cast a row of %zu fields to type %s, which has %zu", source.fields.size(),
                           format_type_be(to_->tdtypeid), fields_.size()));
        for (size_t place = 0; place < fields_.size(); ++place) {
            Field &field = source.fields[place];
            field.cast = Cast::plan(*TupleDescAttr(from, field.position), *TupleDescAttr(to_, fields_[place]));
        }
        return source;
    }

    MemoryContext owner_ = CurrentMemoryContext;
    TupleDesc to_;
    Row row_;
    Array<int> fields_;
    Array<Source> sources_;
};

Cast::Cast(Node *expression, RowCast *first)
    : first_(first), expression_(expression), context_(CreateStandaloneExprContext()) {
    assign_expr_collations(nullptr, expression);
    state_ = ExecInitExpr(expression_planner(reinterpret_cast<Expr *>(expression)), nullptr);
}

const Cast *Cast::of_null(const FormData_pg_attribute &to) {
    return make<Cast>(
        assign(reinterpret_cast<Node *>(makeNullConst(getBaseType(to.atttypid), -1, to.attcollation)), to), nullptr);
}

const Cast *Cast::plan(const FormData_pg_attribute &from, const FormData_pg_attribute &to) {
    if (from.atttypid == to.atttypid && (to.atttypmod < 0 || to.atttypmod == from.atttypmod))
        return nullptr;
    if (from.atttypid == RECORDOID && type_is_rowtype(to.atttypid)) {
        const Oid type = getBaseType(to.atttypid);
        return make<Cast>(assign(placeholder(type, -1, InvalidOid), to), make<RowCast>(type));
    }
    Node *input = placeholder(from.atttypid, from.atttypmod, from.attcollation);
    const bool is_literal = from.atttypid == UNKNOWNOID;
    Node *cast = is_literal ? nullptr : assign(input, to);
    if (!cast && (is_literal || TypeCategory(from.atttypid) == TYPCATEGORY_STRING))
        cast = assign(parse_as(input, to), to);
    if (!cast)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" is of type %s but the source's is of type %s", NameStr(to.attname),
                       format_type_be(to.atttypid), format_type_be(from.atttypid)),
                errhint("Cast it in the source query."));
    if (IsA(cast, RelabelType) && castNode(RelabelType, cast)->arg == reinterpret_cast<Expr *>(input))
        return nullptr;
    return make<Cast>(cast, nullptr);
}

void Cast::apply(Datum &value, bool &null) const {
    context_->caseValue_datum = first_ && !null ? (*first_)(value) : value;
    context_->caseValue_isNull = null;
    value = ExecEvalExpr(state_, context_, &null);
}

bool Cast::is_parallel_safe() const { return !first_ && ReachOf().expression(expression_).is_within(Reach::arguments); }

}  // namespace mh
