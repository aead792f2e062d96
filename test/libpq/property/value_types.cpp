#include "value_types.h"

#include "harness.h"
#include "instant.h"

namespace {

std::string digits(Value n) { return std::to_string(n); }

std::string cents(Value n) { return digits(n) + ".50"; }

std::string word(Value n) {
    static const Lines near_misses{"", "cafe", "Café", "cafe ", "it's \"odd\", \\ {}"};
    const auto index = static_cast<std::size_t>(n);
    return index < near_misses.size() ? near_misses[index] : "word " + digits(n);
}

// Odd values compress and even ones do not. Those of a kind differ only in their last bytes.
std::string essay(Value n) {
    Random letters(1);
    std::string text(5000, 'x');
    for (char &letter : text) {
        letter = static_cast<char>(n % 2 == 0 ? 'a' + letters.below(26) : 'x');
    }
    return text + digits(n);
}

std::string hour(Value n) { return timestamp_text(test_epoch + n * one_hour).substr(0, 19); }

std::string document(Value n) { return R"({"a": [)" + digits(n) + R"(], "b": null})"; }

const ValueType &numeric_type() {
    static const ValueType type{"numeric", "numeric", "::numeric(12,2)", cents,
                                [](Value n) { return cents(n) + "00"; }};
    return type;
}

const ValueType &smallint_type() {
    static const ValueType type{"smallint", "integer", "::smallint", digits};
    return type;
}

const ValueType &varchar_type() {
    static const ValueType type{"varchar(20)", "text", "::text", word};
    return type;
}

const ValueType &uuid_type() {
    static const ValueType type{"uuid", "uuid", "::uuid", [](Value n) {
                                    return "abcdef00-0000-4000-8000-" + std::to_string(100'000'000'000LL + n);
                                }};
    return type;
}

}  // namespace

const ValueType &integer_type() {
    static const ValueType type{"integer", "integer", "::integer", digits, [](Value n) { return " +" + digits(n); }};
    return type;
}

const ValueType &bigint_type() {
    static const ValueType type{"bigint", "integer", "::bigint", digits};
    return type;
}

const ValueType &text_type() {
    static const ValueType type{"text", "text", "::text", word, nullptr, 5};
    return type;
}

const ValueType &wide_text_type() {
    static const ValueType type{"text", "text", "::text", essay};
    return type;
}

const ValueType &date_type() {
    static const ValueType type{"date", "date", "::date", [](Value n) { return hour(24 * n).substr(0, 10); }};
    return type;
}

const ValueType &timestamp_type() {
    static const ValueType type{"timestamp", "timestamp", "::timestamp", hour};
    return type;
}

const ValueType &timestamptz_type() {
    static const ValueType type{"timestamptz", "timestamptz", "::timestamptz AT TIME ZONE 'UTC' || '+00'",
                                [](Value n) { return hour(n) + "+00"; }, [](Value n) { return hour(n + 3) + "+03"; }};
    return type;
}

std::vector<const ValueType *> key_types() {
    // These two have no hash operator class, and a tsvector cannot be hashed by its bits either.
    static const ValueType tsvector{"tsvector", "tsvector", "::tsvector",
                                    [](Value n) { return "'w" + digits(n) + "'"; }};
    static const ValueType money{"money", "numeric", "::money::numeric", cents};
    return {&integer_type(), &integer_type(), &smallint_type(), &bigint_type(),      &text_type(), &varchar_type(),
            &numeric_type(), &uuid_type(),    &date_type(),     &timestamptz_type(), &money,       &tsvector};
}

std::vector<const ValueType *> order_types() {
    return {&integer_type(), &numeric_type(), &date_type(), &timestamptz_type()};
}

std::vector<const ValueType *> data_types() {
    static const std::vector<ValueType> only_data{
        {"numeric(8,2)", "numeric", "::numeric", cents, [](Value n) { return digits(n) + ".495"; }},
        {"interval", "interval", "::interval", [](Value n) { return digits(n + 2) + " days"; }},
        {"char(4)", "text", "::bpchar::text", digits, [](Value n) { return digits(n) + " "; }},
        {"boolean", "boolean", "::boolean", [](Value n) { return std::string(n == 0 ? "f" : "t"); }, nullptr, 2},
        {"float8", "float8", "::float8", [](Value n) { return n == 0 ? "NaN" : digits(n) + ".25"; }},
        {"json", "json", "::json", document},
        {"jsonb", "jsonb", "::jsonb", document, [](Value n) { return R"({"b":null,"a":[)" + digits(n) + "]}"; }},
        {"point", "point", "::point", [](Value n) { return "(1," + digits(n) + ")"; }},
    };
    std::vector<const ValueType *> types{&integer_type(), &smallint_type(), &bigint_type(), &text_type(),
                                         &varchar_type(), &numeric_type(),  &uuid_type(),   &timestamptz_type()};
    for (const ValueType &type : only_data) {
        types.push_back(&type);
    }
    return types;
}
