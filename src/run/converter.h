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

    // If the source's rows need no conversion, the target column of each of its columns; otherwise none.
    Columns verbatim_layout() const { return verbatim_layout_; }
    // The stored tuple behind a row of such a source, if it can be taken as it is.
    HeapTuple verbatim_tuple(TupleTableSlot *slot) const;
    // Reads only the key and the order. The result is good until the next call.
    const Row &identify(TupleTableSlot *slot);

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

    void take(std::span<const Step> steps, const Row &input);
    ExprState *plan_cast(int column, int position);
    const char *input_key() const;
    void check_order() const;

    const Table &table_;
    const Source &source_;
    Array<Step> steps_;
    size_t identifying_steps_;
    int identifying_width_ = 0;
    Array<int> verbatim_layout_;
    ExprContext *context_ = nullptr;
    bool parallel_safe_ = true;
    Row row_;
    Row input_;
    const Step *converting_ = nullptr;
};

}  // namespace mh
