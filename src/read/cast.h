// Brings a value into a column's type, as an INSERT would, and from text by the input function.
#pragma once

#include "rows/row.h"

namespace mh {

class RowCast;

class Cast {
public:
    // Null if the values fit as they are.
    static const Cast *plan(const FormData_pg_attribute &from, const FormData_pg_attribute &to);
    // Shows NULL to the column's domain.
    static const Cast *of_null(const FormData_pg_attribute &to);
    Cast(Node *expression, RowCast *first);

    // Allocates in the current memory context.
    void apply(Datum &value, bool &null) const;
    bool is_parallel_safe() const;

private:
    RowCast *first_;
    Node *expression_;
    ExprContext *context_;
    ExprState *state_;
};

}  // namespace mh
