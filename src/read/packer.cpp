#include "read/packer.h"

namespace mh {
namespace {

Array<int> columns_of(std::span<const PackedColumn> packed) {
    Array<int> columns;
    for (const PackedColumn &each : packed)
        columns.push(each.column);
    return columns;
}

}  // namespace

RowCodec codec_for(const Shape &shape, std::span<const PackedColumn> columns) {
    const Array<PackedColumn> by_position(columns);
    std::ranges::sort(by_position, {}, &PackedColumn::place);
    RowCodec codec(shape, columns_of(columns), Toast::keep, columns_of(by_position));
    for (size_t place = 0; place < by_position.size(); ++place)
        codec.set_toast(place, by_position[place].toast);
    return codec;
}

Packer::Packer(const Shape &shape, TupleDesc input, const Packing &packing, AddressReader tag_at)
    : shape_(shape),
      packing_(packing),
      tag_at_(tag_at),
      has_marks_(packing.rule.marks.any()),
      converter_(shape, input, packing),
      codec_(codec_for(shape, packing.columns)),
      key_hash_(shape, codec_.columns().first(packing.rule.key_width)) {}

PackedRow &Packer::pack_values(const Row &input) {
    const PackingRule &rule = packing_.rule;
    Marks marks;
    for (size_t mark = 0; has_marks_ && mark < rule.marks.of.size(); ++mark)
        if (const int position = rule.marks.of[mark]; position != no_column)
            marks.set(static_cast<Mark>(mark), DatumGetBool(input.values[position]));
    converter_.convert(input, marks.has(Mark::is_delete));

    uint64 tag = 0;
    Bytes trailer;
    if (rule.ctid_position != no_column)
        tag = tag_at_(input.values[rule.ctid_position]);
    if (rule.snapshot_position != no_column)
        tag = converter_.snapshot_time(input);
    if (rule.tableoid_position != no_column)
        trailer = bytes_of(input.values[rule.tableoid_position]);
    if (!converter_.skipped.empty()) {
        marks.set(Mark::has_skips);
        trailer = std::as_bytes(converter_.skipped.words);
    }
    return codec_.pack(converter_.row, block, tag, marks, trailer);
}

bool Packer::pack(TupleTableSlot *slot) {
    const Row input = row_of(slot);
    return !leaves_out(slot) && finish(pack_values(input));
}

bool Packer::takes_leading_columns() const {
    const auto leads = [&](const PackedColumn &packed) { return packed.position < std::ssize(packing_.columns); };
    return !converter_.casts() && !has_marks_ && std::ranges::all_of(packing_.columns, leads);
}

bool Packer::pack(TupleTableSlot *slot, HeapTuple tuple, size_t bytes) {
    if (leaves_out(slot))
        return false;
    converter_.identify(slot);
    PackedRow &packed = codec_.pack(tuple, bytes, block);
    if (packing_.rule.ctid_position != no_column)
        packed.tag = tag_at_(PointerGetDatum(&slot->tts_tid));
    if (packing_.rule.snapshot_position != no_column)
        packed.tag = converter_.snapshot_time(row_of(slot));
    return finish(packed);
}

bool Packer::finish(PackedRow &packed) {
    if (key_hash_.possible())
        packed.hash = key_hash_(converter_.row);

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
