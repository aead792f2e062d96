#include "rows/packed.h"

namespace mh {
namespace {

constexpr size_t word = sizeof(Datum);

constexpr size_t padded(size_t bytes) { return (bytes + word - 1) & ~(word - 1); }

// Makes room for `size` bytes at `out`, with the padding zeroed; returns what follows.
char *pad(char *out, size_t size) {
    char *next = out + padded(size);
    memset(next - word, 0, word);
    return next;
}

}  // namespace

const PackedRow &RowBlock::add(const PackedRow &row) {
    const size_t offset = size_;
    memcpy(room(row.size()), &row, row.size());
    size_ += row.size();
    ++count_;
    return at(offset);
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

RowCodec::RowCodec(const Shape &shape, Columns columns, Toast toast)
    : columns_(columns), null_bytes_(padded((columns.size() + 7) / 8)), fixed_bytes_(sizeof(PackedRow) + null_bytes_) {
    fields_.reserve(columns.size());
    for (const int column : columns) {
        const auto &attribute = shape[column];
        fields_.push(
            {column, attribute.attlen, attribute.attbyval, attribute.attstorage != TYPSTORAGE_PLAIN, toast, false});
        fixed_bytes_ += attribute.attlen > 0 ? padded(attribute.attlen) : padded(VARATT_SHORT_MAX);
    }
}

void RowCodec::imitate(const RowCodec &other) {
    for (size_t index = 0; index < fields_.size(); ++index)
        fields_[index].toast = other.fields_[index].seen_compressed ? Toast::fetch : Toast::expand;
}

const varlena *RowCodec::untoasted(Field &field, const varlena *value) {
    auto *toasted = const_cast<varlena *>(value);
    if (field.toast == Toast::expand)
        return pg_detoast_datum_packed(toasted);
    if (VARATT_IS_EXTERNAL(value) && !(field.toast == Toast::keep && VARATT_IS_EXTERNAL_ONDISK(value)))
        value = detoast_external_attr(toasted);
    if (VARATT_IS_COMPRESSED(value))
        field.seen_compressed = true;
    return value;
}

PackedRow &RowCodec::pack(const Row &row, RowBlock &block, uint64 tag, uint64 flags) const {
    char *start = block.room(fixed_bytes_);
    char *out = start + sizeof(PackedRow);
    for (const char *values = out + null_bytes_; out < values; out += word)
        memset(out, 0, word);

    size_t index = 0;
    for (Field &field : fields_) {
        const Datum datum = row.values[field.column];
        if (row.nulls[field.column]) {
            reinterpret_cast<uint8 *>(start)[sizeof(PackedRow) + index / 8] |= 1U << (index % 8);
        } else if (field.by_value) {
            memcpy(out, &datum, word);
            out += word;
        } else if (field.length > 0) {
            char *next = pad(out, field.length);
            memcpy(out, DatumGetPointer(datum), field.length);
            out = next;
        } else {
            const auto *value = reinterpret_cast<const varlena *>(DatumGetPointer(datum));
            if (VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value))
                value = untoasted(field, value);
            // As in a heap tuple, so that a computed value packs like a stored one.
            const bool shorten = field.packable && VARATT_CAN_MAKE_SHORT(value);
            const size_t size = shorten ? VARATT_CONVERTED_SHORT_SIZE(value) : VARSIZE_ANY(value);
            if (size > VARATT_SHORT_MAX) {
                const size_t used = out - start;
                if (!AllocSizeIsValid(used + size + fixed_bytes_))
                    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("row is larger than 1 GB"));
                start = block.room(used + padded(size) + fixed_bytes_);
                out = start + used;
            }
            char *next = pad(out, size);
            if (shorten) {
                SET_VARSIZE_SHORT(out, size);
                memcpy(out + VARHDRSZ_SHORT, VARDATA(const_cast<varlena *>(value)), size - VARHDRSZ_SHORT);
            } else {
                memcpy(out, value, size);
            }
            out = next;
        }
        ++index;
    }

    auto *packed = new (start) PackedRow{static_cast<uint32>(out - start), 0, tag, flags};
    block.size_ += out - start;
    ++block.count_;
    return *packed;
}

void RowCodec::unpack_first(size_t count, const PackedRow &packed, const Row &row) const {
    const auto *nulls = reinterpret_cast<const uint8 *>(packed.content());
    const char *in = packed.content() + null_bytes_;
    for (size_t index = 0; index < count; ++index) {
        const Field &field = fields_[index];
        if (nulls[index / 8] & (1U << (index % 8))) {
            row.set_null(field.column);
        } else if (field.by_value) {
            row.set(field.column, *reinterpret_cast<const Datum *>(in));
            in += word;
        } else {
            row.set(field.column, PointerGetDatum(in));
            in += padded(field.length > 0 ? field.length : VARSIZE_ANY(in));
        }
    }
}

}  // namespace mh
