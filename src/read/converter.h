// Brings source rows into the target's columns and types, as an INSERT would, and from text by the input function.
#pragma once

#include "base/control.h"
#include "read/packing.h"

namespace mh {

// Adds the column and the key to the error of a value that does not fit.
void blame_value(ErrorData &error, const char *column, const char *key);

class Converter {
public:
    Converter(const Shape &shape, TupleDesc input, const Packing &packing);

    bool casts() const { return context_ != nullptr; }
    bool is_parallel_safe() const { return parallel_safe_; }

    // These fill `row`. Of a delete only the key and the order are read, and identify() sets nothing else.
    void convert(const Row &input, bool is_delete);
    void identify(TupleTableSlot *slot);
    Row row;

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
    Array<int> key(int Step::*side) const;
    [[noreturn]] void raise_null_order(size_t part) const;

    const Shape &shape_;
    TupleDesc input_descriptor_;
    PackingRule rule_;
    Array<Step> steps_;
    size_t identifying_steps_;
    int identifying_width_ = 0;
    ExprContext *context_ = nullptr;
    bool parallel_safe_ = true;
    Row input_;
    const Step *converting_ = nullptr;
};

}  // namespace mh
