// Converts and packs a statement's rows, and hashes their keys: the work on each row that parallel workers can share.
#pragma once

#include "read/converter.h"
#include "rows/order.h"

namespace mh {

// It lays the values out in the statement's order, so that a stored tuple can be copied whole.
RowCodec codec_for(const Shape &shape, std::span<const PackedColumn> columns);

class Packer {
public:
    // Several blocks must fit into a worker's queue, which has 64 kB.
    static constexpr size_t block_bytes = 12uz * 1024;

    // Makes a tag of a stored row's address.
    using AddressReader = uint64 (*)(Datum);

    // `input` describes the statement's rows.
    Packer(const Shape &shape, TupleDesc input, const Packing &packing, AddressReader tag_at = nullptr);

    const Shape &shape() const { return shape_; }
    const Packing &packing() const { return packing_; }
    const RowCodec &codec() const { return codec_; }
    bool converts() const { return converter_.casts(); }
    bool is_parallel_safe() const { return converter_.is_parallel_safe(); }

    // Adds a row to `block`. True if the block is worth handing on: soon at first, so that a slow source shows
    // progress.
    bool pack(TupleTableSlot *slot);
    RowBlock block;

    // Whether the packed columns are the statement's first, and need no conversion.
    bool takes_leading_columns() const;
    // Then this is like pack(), for the slot of a tuple that holds them in its first `bytes`, none out of line.
    bool pack(TupleTableSlot *slot, HeapTuple tuple, size_t bytes);

    // Errors of `body` that come from converting a value get its column and key.
    void explaining_errors(Work body) const;

private:
    bool leaves_out(TupleTableSlot *slot) const { return packing_.rule.source_width > 0 && converter_.is_empty(slot); }
    PackedRow &pack_values(const Row &input);
    bool finish(PackedRow &packed);

    const Shape &shape_;
    Packing packing_;
    AddressReader tag_at_;
    bool has_marks_;
    Converter converter_;
    RowCodec codec_;
    RowHash key_hash_;
    size_t block_rows_ = 1;
};

}  // namespace mh
