// Takes a few values from heap tuples, and only steps over the others. heap_deform_tuple() takes all, and a slot all up
// to the last that is wanted, which for a flag at the end of a row costs as much as the rest of a tally.
#pragma once

#include "rows/row.h"

namespace mh {

class TupleWalker {
public:
    explicit TupleWalker(TupleDesc descriptor) : when_missing_(null_row(descriptor->natts)) {
        for (int column = 0; column < descriptor->natts; ++column) {
            const FormData_pg_attribute &about = *TupleDescAttr(descriptor, column);
            when_missing_.values[column] = getmissingattr(descriptor, column + 1, &when_missing_.nulls[column]);
            fields_.push(
                {about.attlen, static_cast<uint8>(att_align_nominal(1, about.attalign) - 1), about.attbyval, false});
        }
    }

    void want(int column) {
        fields_[column].is_wanted = true;
        width_ = std::max(width_, column + 1);
    }
    // Up to the last that is wanted.
    int width() const { return width_; }

    // From column `first`, which starts at `offset`, up to `end`. Returns the offset there.
    size_t walk(const HeapTupleData &tuple, size_t offset, int first, int end, const Row &row) const {
        const char *values = reinterpret_cast<const char *>(tuple.t_data) + tuple.t_data->t_hoff;
        const bits8 *bitmap = HeapTupleHasNulls(&tuple) ? tuple.t_data->t_bits : nullptr;
        const Field *fields = fields_.begin();
        const int stored_end = std::min<int>(end, HeapTupleHeaderGetNatts(tuple.t_data));
        for (int column = std::max(first, stored_end); column < end; ++column)
            row.copy(column, when_missing_, column);
        for (int column = first; column < stored_end; ++column) {
            const Field field = fields[column];
            if (bitmap && att_isnull(column, bitmap)) {
                row.set_null(column);
                continue;
            }
            // A short header is never zero, and never padded.
            if (field.length > 0 || !VARATT_NOT_PAD_BYTE(values + offset))
                offset = (offset + field.padding) & ~size_t{field.padding};
            if (field.is_wanted)
                row.set(column, fetch_att(values + offset, field.by_value, field.length));
            offset += field.length > 0 ? field.length : VARSIZE_ANY(values + offset);
        }
        return offset;
    }

private:
    struct Field {
        int length;
        uint8 padding;  // at most
        bool by_value;
        bool is_wanted;
    };

    Array<Field> fields_;
    Row when_missing_;  // for a tuple that is older than a column
    int width_ = 0;
};

}  // namespace mh
