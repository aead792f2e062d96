#include "query/fragments.h"

#include "query/statement.h"

namespace mh {
namespace {

// Makes a syntax error point into `text`, not into the statement that passed it.
List *parse(const char *text, RawParseMode mode) {
    ErrorContextCallback context = {error_context_stack, nullptr, const_cast<char *>(text)};
    context.callback = [](void *query) {
        const int position = geterrposition();
        if (position <= 0)
            return;
        errposition(0);
        internalerrposition(position);
        internalerrquery(static_cast<const char *>(query));
    };
    error_context_stack = &context;
    List *statements = raw_parser(text, mode);
    error_context_stack = context.previous;
    return statements;
}

// The grammar of a PL/pgSQL expression is all of SELECT but the keyword.
Node *parse_expression(const char *text) {
    auto *select = castNode(SelectStmt, linitial_node(RawStmt, parse(text, RAW_PARSE_PLPGSQL_EXPR))->stmt);
    if (list_length(select->targetList) != 1)
        return nullptr;
    const auto *target = linitial_node(ResTarget, select->targetList);
    SelectStmt *bare = makeNode(SelectStmt);
    bare->targetList = select->targetList;
    return !target->name && equal(select, bare) ? target->val : nullptr;
}

// The parts of schema.table; none if `source` is not a name.
List *name_parts(const char *source) {
    bool quoted = false;
    for (const char *at = source; *at; ++at) {
        quoted = quoted != (*at == '"');
        if (!quoted && strchr("()'*;/", *at))
            return NIL;
    }
    List *parts = NIL;
    return SplitIdentifierString(pstrdup(source), '.', &parts) ? parts : NIL;
}

const char *quoted_name(List *parts) {
    Array<const char *> names;
    for (int part = 0; part < list_length(parts); ++part)
        names.push(static_cast<const char *>(list_nth(parts, part)));
    return join(names, ".", quote_identifier);
}

struct ConditionNames {
    FunctionRef<Node *(const char *)> column;
    std::span<Node *const> parameters;
    Array<Node *> values;

    // A value may come from the planner. The parser knows none of its nodes, and would derive its collations anew.
    Node *stand_in_for(Node *value) {
        values.push(value);
        return new_parameter(static_cast<int>(values.size()), exprType(value), exprTypmod(value), exprCollation(value));
    }
};

Node *put_values_in(Node *node, void *names) {
    if (!node || !IsA(node, Param))
        return compat::mutate_expression(node, put_values_in, names);
    const Node *value = static_cast<ConditionNames *>(names)->values[castNode(Param, node)->paramid - 1];
    return static_cast<Node *>(copyObjectImpl(value));
}

}  // namespace

const char *checked_condition(const char *argument, const char *text, const char *from_item,
                              std::span<const NullableDatum> params) {
    if (!parse_expression(text))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must be one expression", argument),
                errhint("Write it as it would stand after WHERE."));
    // The line break ends a trailing comment.
    const char *condition = psprintf("(%s\n)", text);
    const auto check = [&](const char *where) {
        Statement(psprintf("SELECT FROM %s WHERE %s", from_item, where)).with_texts(params).check_only();
    };
    // What is wrong with `from_item` is not the argument's fault.
    check("true");
    with_reworded_error([&] { check(condition); },
                        [&](ErrorData &error) {
                            if (ERRCODE_TO_CATEGORY(error.sqlerrcode) == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
                                error.message = psprintf("invalid %s: %s", argument, error.message);
                        });
    return condition;
}

const char *portable_condition(const char *condition, Oid table, std::span<const NullableDatum> params) {
    Statement statement(psprintf("SELECT (%s\n)::boolean FROM %s", condition, qualified_name(table)));
    const auto *prepared = static_cast<CachedPlanSource *>(linitial(statement.with_texts(params).prepare()));
    auto *value = reinterpret_cast<Node *>(
        linitial_node(TargetEntry, linitial_node(Query, prepared->query_list)->targetList)->expr);
    const char *sql = checkExprHasSubLink(value)
                          ? nullptr
                          : deparse_expression(value, deparse_context_for(get_rel_name(table), table), false, false);
    statement.check_only();
    return sql;
}

Oid source_relation(const char *source) {
    List *parts = name_parts(source);
    return parts ? DatumGetObjectId(input_value(quoted_name(parts), REGCLASSOID, -1)) : InvalidOid;
}

Node *parse_default(const char *sql, const FormData_pg_attribute &column) {
    Node *parsed = parse_expression(sql);
    refuse_if(!parsed, "a default must be one expression", "Change the column's default.");
    return cookDefault(make_parsestate(nullptr), parsed, column.atttypid, column.atttypmod, NameStr(column.attname), 0);
}

const char *source_query(const char *source) {
    List *parts = name_parts(source);
    return parts ? psprintf("SELECT * FROM %s", quoted_name(parts)) : source;
}

const char *source_as_from_item(const char *source) {
    if (List *parts = name_parts(source))
        return psprintf("(%s) AS %s", source_query(source), quote_identifier(static_cast<const char *>(llast(parts))));
    List *statements = parse(source, RAW_PARSE_DEFAULT);
    check_single_select(list_length(statements) == 1 ? linitial_node(RawStmt, statements) : nullptr);
    const auto *statement = linitial_node(RawStmt, statements);
    const char *start = source + std::max(statement->stmt_location, 0);
    return psprintf("(%s\n) AS source", statement->stmt_len > 0 ? pnstrdup(start, statement->stmt_len) : start);
}

void check_single_select(const RawStmt *statement) {
    const SelectStmt *select =
        statement && IsA(statement->stmt, SelectStmt) ? castNode(SelectStmt, statement->stmt) : nullptr;
    while (select && select->larg)
        select = select->larg;
    if (!select || select->intoClause)
        refuse_source();
}

void refuse_source() {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("source must be one query that writes nothing"),
            errhint("Pass the name of a table, view or foreign table, or one SELECT, VALUES, WITH or TABLE query "
                    "without INTO, FOR UPDATE or a data-modifying WITH."));
}

bool reads_any(List *expressions, Columns columns) {
    Bitmapset *read = nullptr;
    pull_varattnos(reinterpret_cast<Node *>(expressions), 1, &read);
    const auto is_read = [&](int column) {
        return bms_is_member(column + 1 - FirstLowInvalidHeapAttributeNumber, read);
    };
    constexpr int whole_row = -1;
    return is_read(whole_row) || std::ranges::any_of(columns, is_read);
}

Node *new_parameter(int number, Oid type, int32 modifier, Oid collation) {
    Param *node = makeNode(Param);
    node->paramkind = PARAM_EXTERN;
    node->paramid = number;
    node->paramtype = type;
    node->paramtypmod = modifier;
    node->paramcollid = collation;
    node->location = -1;
    return reinterpret_cast<Node *>(node);
}

Expr *parse_condition(const char *sql, FunctionRef<Node *(const char *)> column, std::span<Node *const> parameters) {
    ConditionNames names = {column, parameters, {}};
    ParseState *state = make_parsestate(nullptr);
    state->p_ref_hook_state = &names;
    state->p_pre_columnref_hook = [](ParseState *parsing, ColumnRef *reference) {
        auto *known = static_cast<ConditionNames *>(parsing->p_ref_hook_state);
        return known->stand_in_for(known->column(strVal(llast(reference->fields))));
    };
    state->p_paramref_hook = [](ParseState *parsing, ParamRef *reference) {
        auto *known = static_cast<ConditionNames *>(parsing->p_ref_hook_state);
        return known->stand_in_for(known->parameters[reference->number - 1]);
    };
    Node *condition = transformExpr(state, parse_expression(sql), EXPR_KIND_OTHER);
    condition = coerce_to_boolean(state, condition, "WHERE");
    assign_expr_collations(state, condition);
    free_parsestate(state);
    return reinterpret_cast<Expr *>(put_values_in(condition, &names));
}

}  // namespace mh
