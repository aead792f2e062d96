// Brings source rows into the target's columns and types.
#pragma once

#include "base/control.h"
#include "read/cast.h"
#include "read/packing.h"

namespace mh {

// Adds the column and the key to the error of a value that does not fit.
void blame_value(ErrorData &error, const char *column, const char *key);

[[noreturn]] void raise_null_order(const char *argument, const char *column, const char *key);

class Converter {
public:
    Converter(const Shape &shape, TupleDesc input, const Packing &packing);

    // Whether any value may come out other than it went in.
    bool casts() const { return casts_ || can_skip_; }
    bool is_parallel_safe() const;

    // A spreadsheet's empty row.
    bool is_empty(TupleTableSlot *slot) const {
        slot_getsomeattrs(slot, steps_[0].position + 1);
        return slot->tts_isnull[steps_[0].position] && has_only_nulls(row_of(slot));
    }

    // These fill `row`. identify() sets only what is read of a delete.
    void convert(const Row &input, bool is_delete);
    void identify(TupleTableSlot *slot);
    Row row;
    ColumnSet skipped;  // they are NULL in `row`

    Datum snapshot_time(const Row &input);

    // If the error came from converting a value, adds its column and key.
    void explain(ErrorData &error) const;

private:
    struct Step {
        int column;
        int position;
        const Cast *cast;  // null if the value fits as it is
        bool keeps_null;
        bool is_text;
    };

    bool has_only_nulls(const Row &input) const;
    bool is_skipped(const Step &step, const Row &input) const;
    void take(std::span<const Step> steps, const Row &input);
    void cast(const Step &step);
    const Cast *plan_cast(int column, int position);
    Array<int> key(int Step::*side) const;

    const Shape &shape_;
    TupleDesc input_descriptor_;
    PackingRule rule_;
    Array<Step> steps_;
    size_t identifying_steps_;
    bool can_skip_;
    int identifying_width_ = 0;
    bool casts_ = false;
    Row input_;
    bool snapshot_is_text_ = false;
    Array<char> last_snapshot_text_;
    Datum last_snapshot_ = 0;
    const Step *converting_ = nullptr;
};

}  // namespace mh
