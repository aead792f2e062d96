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
    static constexpr size_t block_bytes = size_t{12} * 1024;

    // Makes a tag of a stored row's address.
    using AddressReader = uint64 (*)(Datum);

    // `input` describes the statement's rows.
    Packer(const Shape &shape, TupleDesc input, const Packing &packing, AddressReader tag_at = nullptr);

    const Packing &packing() const { return packing_; }
    const RowCodec &codec() const { return codec_; }
    bool is_parallel_safe() const { return converter_.is_parallel_safe(); }

    // Adds a row to `block`. True if the block is worth handing on: soon at first, so that a slow source shows
    // progress.
    bool pack(TupleTableSlot *slot);
    RowBlock block;

    // For a stored tuple that starts with the packed columns. The second gives their size, or 0 if they cannot be
    // copied as they are; nothing may have taken the tuple apart yet. The third is then like pack().
    bool takes_leading_columns() const;
    size_t leading_bytes(TupleTableSlot *slot) const;
    bool pack_leading(TupleTableSlot *slot, size_t bytes);

    // Errors of `body` that come from converting a value get its column and key.
    void explaining_errors(Work body) const;

private:
    HeapTuple verbatim_tuple(TupleTableSlot *slot) const;
    bool leaves_out(TupleTableSlot *slot) const { return packing_.rule.source_width > 0 && converter_.is_empty(slot); }
    PackedRow &pack_values(const Row &input);
    bool finish(PackedRow &packed);

    Packing packing_;
    AddressReader tag_at_;
    bool has_marks_;
    Converter converter_;
    RowCodec codec_;
    RowHash key_hash_;
    bool takes_tuples_;
    Array<int> expanded_positions_;
    size_t block_rows_ = 1;
};

}  // namespace mh
