#include "rows/packed.h"

namespace mh {
namespace {

constexpr size_t word = sizeof(Datum);
// A fingerprint is taken in such blocks, and a partial one costs as much as many whole ones.
constexpr size_t content_unit = 16;

constexpr size_t padded(size_t bytes) { return (bytes + word - 1) & ~(word - 1); }

uint8 alignment_of(const FormData_pg_attribute &attribute) {
    return static_cast<uint8>(att_align_nominal(1, attribute.attalign));
}

template <typename Byte>
Byte *aligned(Byte *position, size_t alignment) {
    return position + (-reinterpret_cast<uintptr_t>(position) & (alignment - 1));
}

char *pad(char *out, size_t alignment) {
    memset(out, 0, word);
    return aligned(out, alignment);
}

[[noreturn]] void raise_too_large() {
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("row is larger than 1 GB"));
}

}  // namespace

const PackedRow &RowBlock::add(const PackedRow &row) {
    const size_t offset = size_;
    memcpy(room(row.size()), &row, row.size());
    size_ += row.size();
    ++count_;
    return at(offset);
}

PackedRow &RowBlock::extend(const PackedRow &last, Bytes trailer) {
    Assert(reinterpret_cast<const char *>(&last) + last.size() == data_ + size_);
    const size_t offset = size_ - last.size();
    const size_t added = padded(trailer.size());
    if (!AllocSizeIsValid(last.size() + added))
        raise_too_large();
    char *out = room(added + word);
    memcpy(out, trailer.data(), trailer.size());
    pad(out + trailer.size(), word);
    size_ += added;
    PackedRow &row = *PackedRows::Iterator{data_ + offset};
    row.bytes += added;
    row.trailer_bytes += added;
    return row;
}

void RowBlock::restart_after(size_t bytes) {
    clear();
    memset(room(bytes), 0, bytes);
    size_ = bytes;
}

void RowBlock::end_with(size_t offset, Bytes bytes) {
    Assert(offset <= size_);
    size_ = offset;
    memcpy(room(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
}

void RowBlock::grow(size_t needed) {
    capacity_ = std::max<size_t>({1024, needed, capacity_ * 2});
    data_ = static_cast<char *>(data_ ? repalloc_huge(data_, capacity_) : MemoryContextAllocHuge(owner_, capacity_));
}

void RowBlock::release() {
    if (data_)
        pfree(data_);
    data_ = nullptr;
    size_ = capacity_ = count_ = 0;
}

RowCodec::RowCodec(const Shape &shape, Columns columns, Toast toast, Columns layout)
    : width_(shape.width()),
      columns_(columns),
      fields_needed_(make_zeroed<size_t>(columns.size() + 1)),
      no_nulls_(make_zeroed<uint64>(padded(BITMAPLEN(columns.size())) / word)),
      fixed_bytes_(sizeof(PackedRow) + no_nulls_.size_bytes() + content_unit) {
    const auto field_of = make_zeroed<size_t>(shape.width());
    fields_.reserve(columns.size());
    for (const int column : layout.empty() ? columns : layout) {
        const auto &attribute = shape[column];
        const size_t index = field_of[column] = fields_.size();
        reinterpret_cast<uint8 *>(no_nulls_.data())[index / 8] |= 1U << (index % 8);
        fields_.push({column, attribute.attlen, alignment_of(attribute), attribute.attbyval,
                      attribute.attstorage != TYPSTORAGE_PLAIN, toast});
        fixed_bytes_ += word + (attribute.attlen > 0 ? attribute.attlen : VARATT_SHORT_MAX);
    }
    for (size_t count = 0; count < columns.size(); ++count)
        fields_needed_[count + 1] = std::max(fields_needed_[count], field_of[columns[count]] + 1);
}

const varlena *RowCodec::untoasted(Toast toast, const varlena *value) {
    auto *toasted = const_cast<varlena *>(value);
    if (toast == Toast::expand)
        return pg_detoast_datum_packed(toasted);
    if (VARATT_IS_EXTERNAL(value) && !(toast == Toast::keep && VARATT_IS_EXTERNAL_ONDISK(value)))
        return detoast_external_attr(toasted);
    return value;
}

// Returns where the values go.
char *RowCodec::start_without_nulls(char *start) const {
    auto *out = reinterpret_cast<uint64 *>(start + sizeof(PackedRow));
    if (no_nulls_.size() == 1)  // spares most rows a call
        *out = no_nulls_[0];
    else
        std::ranges::copy(no_nulls_, out);
    return reinterpret_cast<char *>(out + no_nulls_.size());
}

PackedRow &RowCodec::finish(char *start, char *end, RowBlock &block, uint64 tag, Marks marks) {
    memset(end, 0, content_unit);
    const auto size = static_cast<uint32>(sizeof(PackedRow) + TYPEALIGN(content_unit, end - start - sizeof(PackedRow)));
    block.size_ += size;
    ++block.count_;
    return *new (start) PackedRow{size, 0, tag, 0, marks};
}

PackedRow &RowCodec::pack(const Row &row, RowBlock &block, uint64 tag, Marks marks, Bytes trailer) const {
    const auto [values, nulls] = row;
    char *start = block.room(fixed_bytes_);
    char *out = start_without_nulls(start);
    for (const Field &field : fields_) {
        const Datum datum = values[field.column];
        const int length = field.length;
        if (nulls[field.column]) {
            const size_t index = &field - fields_.begin();
            reinterpret_cast<uint8 *>(start)[sizeof(PackedRow) + index / 8] ^= 1U << (index % 8);
        } else if (length > 0) {
            const bool by_value = field.by_value;
            out = pad(out, field.alignment);
            if (by_value)
                store_att_byval(out, datum, length);
            else
                memcpy(out, DatumGetPointer(datum), length);
            out += length;
        } else {
            const auto *value = reinterpret_cast<const varlena *>(DatumGetPointer(datum));
            if (VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value))
                value = untoasted(field.toast, value);
            // As in a heap tuple, so that a computed value packs like a stored one.
            if (field.packable && VARATT_CAN_MAKE_SHORT(value)) {
                const size_t size = VARATT_CONVERTED_SHORT_SIZE(value);
                SET_VARSIZE_SHORT(out, size);
                memcpy(out + VARHDRSZ_SHORT, VARDATA(const_cast<varlena *>(value)), size - VARHDRSZ_SHORT);
                out += size;
                continue;
            }
            const size_t size = VARSIZE_ANY(value);
            if (size > VARATT_SHORT_MAX) {
                const size_t used = out - start;
                if (!AllocSizeIsValid(used + size + fixed_bytes_))
                    raise_too_large();
                start = block.room(used + size + fixed_bytes_);
                out = start + used;
            }
            if (!VARATT_IS_SHORT(value))
                out = pad(out, field.alignment);
            memcpy(out, value, size);
            out += size;
        }
    }
    PackedRow &packed = finish(start, out, block, tag, marks);
    return trailer.empty() ? packed : block.extend(packed, trailer);
}

PackedRow &RowCodec::pack(HeapTuple tuple, size_t size, RowBlock &block) const {
    char *start = block.room(fixed_bytes_ + size);
    char *out = start_without_nulls(start);
    if (HeapTupleHasNulls(tuple))
        for (int byte = 0; byte < BITMAPLEN(fields_.size()); ++byte)
            reinterpret_cast<uint8 *>(start)[sizeof(PackedRow) + byte] &= tuple->t_data->t_bits[byte];
    memcpy(out, GETSTRUCT(tuple), size);
    return finish(start, out + size, block, 0, {});
}

void RowCodec::unpack_fields(std::span<const Field> fields, const PackedRow &packed, const Row &row) const {
    const auto [values, nulls] = row;
    const auto *bitmap = reinterpret_cast<const uint8 *>(packed.content());
    const char *in = packed.content() + no_nulls_.size_bytes();
    for (size_t index = 0; index < fields.size(); ++index) {
        const Field field = fields[index];
        const bool null = att_isnull(index, bitmap);
        nulls[field.column] = null;
        if (null)
            continue;
        // A short header is never zero, and never padded.
        if (field.length > 0 || !VARATT_NOT_PAD_BYTE(in))
            in = aligned(in, field.alignment);
        values[field.column] = fetch_att(in, field.by_value, field.length);
        in += field.length > 0 ? field.length : VARSIZE_ANY(in);
    }
}

}  // namespace mh
