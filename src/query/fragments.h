// Pieces of SQL: checking those that callers pass, and turning our own into expression trees.
#pragma once

#include "rows/row.h"

namespace mh {

// `text` must be one expression and nothing else, and a condition on one row of `from_item`. The result can stand
// wherever an expression can.
const char *checked_condition(const char *argument, const char *text, const char *from_item,
                              std::span<const NullableDatum> params);

// The same condition on the columns of `table`, as SQL that names no table; null if it has a subquery.
const char *portable_condition(const char *condition, Oid table, std::span<const NullableDatum> params);

// InvalidOid if `source` is a query.
Oid source_relation(const char *source);

// A query for `source`, which is the name of a relation or a query already. Not checked.
const char *source_query(const char *source);

// The source as an item of FROM: under its own name, or else as "source".
const char *source_as_from_item(const char *source);

// Null stands for more or fewer statements than one.
void check_single_select(const RawStmt *statement);
[[noreturn]] void refuse_source();

// Whether the expressions, which are on one table, read one of these columns or the whole row.
bool reads_any(List *expressions, Columns columns);

Node *parse_default(const char *sql, const FormData_pg_attribute &column);

// $1, $2 ...
Node *new_parameter(int number, Oid type, int32 modifier = -1, Oid collation = InvalidOid);

// `column` supplies what each name in `sql` stands for, and `parameters` are $1, $2 ...
Expr *parse_condition(const char *sql, FunctionRef<Node *(const char *name)> column,
                      std::span<Node *const> parameters = {});

}  // namespace mh
