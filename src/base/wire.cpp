#include "base/wire.h"

#include "base/control.h"

namespace mh {
namespace {

[[noreturn]] void refuse() {
    ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION), errmsg("a message from another merge_history is incomplete"),
            errhint("Install the same release on all nodes."));
}

}  // namespace

Wire::Wire(Datum texts) : is_reading_(true) {
    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(texts), 0, nullptr);
    for (NullableDatum item; array_iterate(iterator, &item.value, &item.isnull);)
        items_.push(item);
}

Datum Wire::texts() const {
    int count = static_cast<int>(items_.size());
    int first = 1;
    const auto values = make_zeroed<Datum>(count);
    const auto nulls = make_zeroed<bool>(count);
    for (int index = 0; index < count; ++index) {
        values[index] = items_[index].value;
        nulls[index] = items_[index].isnull;
    }
    return PointerGetDatum(
        construct_md_array(values.data(), nulls.data(), 1, &count, &first, TEXTOID, -1, false, TYPALIGN_INT));
}

void Wire::pass(NullableDatum &text) {
    if (!is_reading_)
        return items_.push(text);
    if (next_ == items_.size())
        refuse();
    text = items_[next_++];
}

void Wire::pass(const char *&string) {
    NullableDatum item = {string && !is_reading_ ? CStringGetTextDatum(string) : 0, !string};
    pass(item);
    if (is_reading_)
        string = item.isnull ? nullptr : TextDatumGetCString(item.value);
}

void Wire::pass_number(int64 &value) {
    const char *digits = psprintf(INT64_FORMAT, value);
    pass(digits);
    if (!digits)
        refuse();
    value = pg_strtoint64(digits);
}

void Wire::pass(double &value) {
    auto bits = std::bit_cast<int64>(value);
    pass_number(bits);
    value = std::bit_cast<double>(bits);
}

void Wire::pass(pg_uuid_t &value) {
    auto halves = std::bit_cast<std::array<int64, 2>>(value);
    (*this)(halves[0], halves[1]);
    value = std::bit_cast<pg_uuid_t>(halves);
}

void Wire::pass(Jsonb *&value) {
    const char *json = value ? JsonbToCString(nullptr, &value->root, 0) : nullptr;
    pass(json);
    value = json ? DatumGetJsonbP(input_value(json, JSONBOID, -1)) : nullptr;
}

const char *portable_text(Datum value, Oid type) {
    std::array<int, 3> others = {USE_ISO_DATES, INTSTYLE_POSTGRES, 3};
    const auto swap_settings = [&] {
        std::swap(DateStyle, others[0]);
        std::swap(IntervalStyle, others[1]);
        std::swap(extra_float_digits, others[2]);
    };
    const char *written = nullptr;
    swap_settings();
    with_cleanup([&] { written = output_value(value, type); }, swap_settings);
    return written;
}

}  // namespace mh
