// Brings source rows into the target's columns and types, as an INSERT would, and from text by the input function.
#pragma once

#include "run/column_plan.h"

namespace mh {

// Adds the column and the key to the error of a value that does not fit.
void blame_value(ErrorData &error, const char *column, const char *key);

class Converter {
public:
    Converter(const Table &table, const Source &source, const ColumnPlan &plan, bool skip_nulls);

    bool is_parallel_safe() const { return parallel_safe_; }

    // Of a delete, only the key and the order are read. The result is good until the next call.
    const Row &convert(const Row &input, bool is_delete);

    // If the error came from converting a value, adds its column and key.
    void explain(ErrorData &error) const;

private:
    struct Step {
        int column;
        int position;
        ExprState *cast;  // null if the value fits as it is
        bool keeps_null;
    };

    ExprState *plan_cast(int column, int position);
    const char *input_key() const;
    void check_order() const;

    const Table &table_;
    const Source &source_;
    Array<Step> steps_;
    size_t identifying_steps_;
    ExprContext *context_ = nullptr;
    bool parallel_safe_ = true;
    Row row_;
    Row input_;
    const Step *converting_ = nullptr;
};

}  // namespace mh
