// Values on their way to another server, as an array of texts. One piece of code describes a message for both ends:
// it passes each value to a wire, which either takes it or fills it in.
#pragma once

#include "base/text.h"

namespace mh {

class Wire {
public:
    Wire() = default;
    // To read. It may come from anyone.
    explicit Wire(Datum texts);

    bool is_reading() const { return is_reading_; }
    Datum texts() const;

    template <typename... Values>
    void operator()(Values &...values) {
        (pass(values), ...);
    }

private:
    void pass(const char *&string);
    void pass(NullableDatum &text);
    void pass(Jsonb *&value);
    void pass(pg_uuid_t &value);
    void pass(Interval &value) { (*this)(value.time, value.day, value.month); }
    void pass(double &value);
    void pass_number(int64 &value);

    template <typename T>
        requires std::is_integral_v<T> || std::is_enum_v<T>
    void pass(T &value) {
        auto number = static_cast<int64>(value);
        pass_number(number);
        value = static_cast<T>(number);
    }
    template <typename T>
    void pass(std::optional<T> &value) {
        bool is_given = value.has_value();
        pass(is_given);
        if (is_given)
            pass(value ? *value : value.emplace());
    }
    template <typename T>
    void pass(Array<T> &items) {
        size_t size = items.size();
        pass(size);
        for (size_t index = 0; index < size; ++index) {
            if (is_reading_)
                items.push(T{});
            pass(is_reading_ ? items.back() : items[index]);
        }
    }

    Array<NullableDatum> items_;
    size_t next_ = 0;
    bool is_reading_ = false;
};

// In a form that means the same under any settings.
const char *portable_text(Datum value, Oid type);

}  // namespace mh
