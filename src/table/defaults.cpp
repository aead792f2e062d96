#include "table/defaults.h"

#include "read/converter.h"

namespace mh {

void Defaults::fill(const Row &row, int column) {
    if (!context_)
        in_context(owner_, [&] {
            context_ = CreateStandaloneExprContext();
            prepared_ = make_zeroed<Prepared>(table_.shape.width());
        });
    if (!prepared_[column].is_ready)
        prepared_[column] = in_context(owner_, [&]() -> Prepared {
            Relation relation = table_open(table_.oid, NoLock);
            Node *value = build_column_default(relation, column + 1);
            table_close(relation, NoLock);
            if (const int *lent = std::ranges::find(table_.lent_columns, column); lent != table_.lent_columns.end())
                value = table_.lent_defaults[lent - table_.lent_columns.begin()];
            if (!value || (dry_run_ && contain_volatile_functions(value)))
                return {true, nullptr, value != nullptr};
            return {true, ExecInitExpr(expression_planner(reinterpret_cast<Expr *>(value)), nullptr), false};
        });
    row.set_null(column);
    if (ExprState *value = prepared_[column].value)
        row.values[column] = ExecEvalExpr(value, context_, &row.nulls[column]);
}

void Defaults::check_null(const Row &row, int column) const {
    const Oid type = table_.shape[column].atttypid;
    if (!row.nulls[column] || get_typtype(type) != TYPTYPE_DOMAIN)
        return;
    if (!prepared_.empty() && prepared_[column].is_left_out)
        return;
    with_reworded_error([&] { domain_check(0, true, type, nullptr, nullptr); },
                        [&](ErrorData &error) { blame_value(error, table_.shape.name(column), table_.show_key(row)); });
}

}  // namespace mh
