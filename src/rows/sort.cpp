#include "rows/sort.h"

#include "rows/order.h"

namespace mh {

RowSort::RowSort(const Shape &shape, const RowCodec &codec, size_t sorted_columns, size_t memory_limit)
    : shape_(shape), codec_(codec), sorted_(codec.columns().first(sorted_columns)), memory_limit_(memory_limit) {}

// The tuples that the backend sorts hold the sorted columns, the tag, and the packed row as one value.
void RowSort::begin() {
    const int keys = static_cast<int>(sorted_.size()) + 1;
    TupleDesc descriptor = shape_.describe(sorted_, 2);
    TupleDescInitEntry(descriptor, static_cast<AttrNumber>(keys), "tag", INT8OID, -1, 0);
    // Any type would do whose values are 8-byte aligned and never get a short header.
    TupleDescInitEntry(descriptor, static_cast<AttrNumber>(keys + 1), "row", FLOAT8ARRAYOID, -1, 0);
    compat::store_plain(descriptor, keys);

    const auto numbers = make_zeroed<AttrNumber>(keys);
    const auto operators = make_zeroed<Oid>(keys);
    const auto collations = make_zeroed<Oid>(keys);
    const auto nulls_first = make_zeroed<bool>(keys);
    for (int key = 0; key < keys; ++key) {
        numbers[key] = static_cast<AttrNumber>(key + 1);
        operators[key] = less_than_operator(TupleDescAttr(descriptor, key)->atttypid);
        collations[key] = TupleDescAttr(descriptor, key)->attcollation;
        nulls_first[key] = true;
    }
    sort_ = tuplesort_begin_heap(descriptor, keys, numbers.data(), operators.data(), collations.data(),
                                 nulls_first.data(), static_cast<int>(memory_limit_ / 1024), nullptr, TUPLESORT_NONE);
    in_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
    out_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
    keys_ = shape_.new_row();
}

void RowSort::add(const PackedRow &row) {
    if (!sort_)
        in_context(owner_, [&] { begin(); });
    codec_.unpack_first(sorted_.size(), row, keys_);
    ExecClearTuple(in_);
    const Row tuple = {in_->tts_values, in_->tts_isnull};
    const int position = static_cast<int>(sorted_.size());
    tuple.gather(sorted_, keys_);
    tuple.set(position, UInt64GetDatum(row.tag));
    tuple.set(position + 1, PointerGetDatum(&row));
    tuplesort_puttupleslot(sort_, ExecStoreVirtualTuple(in_));
    ++count_;
}

const PackedRow *RowSort::next() {
    CHECK_FOR_INTERRUPTS();
    if (!sort_)
        return nullptr;
    if (!reading_) {
        reading_ = true;
        tuplesort_performsort(sort_);
        TuplesortInstrumentation statistics;
        tuplesort_get_stats(sort_, &statistics);
        spilled_ = statistics.spaceType == SORT_SPACE_TYPE_DISK;
    }
    if (tuplesort_gettupleslot(sort_, true, false, out_, nullptr))
        return reinterpret_cast<const PackedRow *>(DatumGetPointer(row_of(out_).values[sorted_.size() + 1]));
    tuplesort_end(sort_);
    sort_ = nullptr;
    return nullptr;
}

}  // namespace mh
