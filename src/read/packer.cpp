#include "read/packer.h"

namespace mh {
namespace {

Array<int> columns_of(std::span<const PackedColumn> packed) {
    Array<int> columns;
    for (const PackedColumn &each : packed)
        columns.push(each.column);
    return columns;
}

RowCodec codec_for(const Shape &shape, std::span<const PackedColumn> columns) {
    const Array<PackedColumn> by_position(columns);
    std::ranges::sort(by_position, {}, &PackedColumn::position);
    RowCodec codec(shape, columns_of(columns), Toast::keep, columns_of(by_position));
    for (size_t place = 0; place < by_position.size(); ++place)
        codec.set_toast(place, by_position[place].toast);
    return codec;
}

}  // namespace

Packer::Packer(const Shape &shape, TupleDesc input, const Packing &packing)
    : packing_(packing),
      converter_(shape, input, packing),
      codec_(codec_for(shape, packing.columns)),
      key_hash_(shape, codec_.columns().first(packing.rule.key_width)),
      takes_tuples_(static_cast<int>(packing.columns.size()) == input->natts && !converter_.casts()) {
    for (const PackedColumn &packed : packing.columns)
        if (packed.toast == Toast::expand && shape[packed.column].attlen == -1)
            expanded_positions_.push(packed.position);
}

// A stored tuple that has just the packed columns, and nothing out of line.
HeapTuple Packer::verbatim_tuple(TupleTableSlot *slot) const {
    const auto width = static_cast<int>(packing_.columns.size());
    if (!takes_tuples_ || !TTS_IS_BUFFERTUPLE(slot) || slot->tts_tupleDescriptor->natts != width)
        return nullptr;
    HeapTuple tuple = reinterpret_cast<BufferHeapTupleTableSlot *>(slot)->base.tuple;
    return tuple && static_cast<int>(HeapTupleHeaderGetNatts(tuple->t_data)) == width && !HeapTupleHasExternal(tuple)
               ? tuple
               : nullptr;
}

PackedRow &Packer::pack_values(const Row &input) {
    const PackingRule &rule = packing_.rule;
    const bool is_marked = rule.mark_position != no_column && DatumGetBool(input.values[rule.mark_position]);
    converter_.convert(input, is_marked && rule.mark_deletes);
    PackedRow &packed = codec_.pack(converter_.row, block, 0, is_marked ? marked : 0);
    if (rule.ctid_position != no_column)
        packed.tag = location_of(input.values[rule.ctid_position]);
    if (rule.tableoid_position != no_column)
        packed.flags |= uint64{DatumGetObjectId(input.values[rule.tableoid_position])} << 32;
    return packed;
}

bool Packer::pack(TupleTableSlot *slot) {
    HeapTuple tuple = verbatim_tuple(slot);
    return tuple ? pack_leading(slot, tuple->t_len - tuple->t_data->t_hoff) : finish(pack_values(row_of(slot)));
}

bool Packer::takes_leading_columns() const {
    const auto leads = [&](const PackedColumn &packed) { return packed.position < std::ssize(packing_.columns); };
    return !converter_.casts() && packing_.rule.mark_position == no_column &&
           std::ranges::all_of(packing_.columns, leads);
}

size_t Packer::leading_bytes(TupleTableSlot *slot) const {
    const auto width = static_cast<int>(packing_.columns.size());
    const auto *stored = reinterpret_cast<HeapTupleTableSlot *>(slot);
    if (static_cast<int>(HeapTupleHeaderGetNatts(stored->tuple->t_data)) < width || HeapTupleHasExternal(stored->tuple))
        return 0;
    slot_getsomeattrs(slot, width);
    for (const int position : expanded_positions_)
        if (!slot->tts_isnull[position] && VARATT_IS_COMPRESSED(DatumGetPointer(slot->tts_values[position])))
            return 0;
    return stored->off;
}

bool Packer::pack_leading(TupleTableSlot *slot, size_t bytes) {
    converter_.identify(slot);
    PackedRow &packed = codec_.pack(reinterpret_cast<HeapTupleTableSlot *>(slot)->tuple, bytes, block);
    if (packing_.rule.ctid_position != no_column)
        packed.tag = location_of(PointerGetDatum(&slot->tts_tid));
    return finish(packed);
}

bool Packer::finish(PackedRow &packed) {
    if (key_hash_.possible())
        packed.key_hash = key_hash_(converter_.row);

    constexpr size_t most_rows = 128;
    if (block.count() < block_rows_ && block.size() < block_bytes)
        return false;
    block_rows_ = std::min(most_rows, 2 * block_rows_);
    return true;
}

void Packer::explaining_errors(Work body) const {
    with_reworded_error(body, [&](ErrorData &error) { converter_.explain(error); });
}

}  // namespace mh
