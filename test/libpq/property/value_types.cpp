#include "value_types.h"

#include "harness.h"
#include "instant.h"

#include <format>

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

// Spreads neighbours over the whole range of T, negative numbers too. The factor is odd, so no two collide.
template <typename T>
std::string scatter(Value n) {
    return std::to_string(static_cast<T>(static_cast<std::uint64_t>(n) * 0x9e3779b97f4a7c15U));
}

// Of many lengths, and in another order under each collation.
std::string scattered_word(Value n) {
    static const Lines letters{"a", "B", "é", "Z", "-", "00"};
    std::string text;
    for (auto left = static_cast<std::size_t>(n); left > 0; left /= letters.size()) {
        text += letters[left % letters.size()];
    }
    return text;
}

std::string scattered_uuid(Value n) {
    return std::format("{:08x}-0000-4000-8000-000000000000", static_cast<std::uint32_t>(n) * 0x9e3779b9U);
}

std::vector<const ValueType *> with_all(std::vector<const ValueType *> types, const std::vector<ValueType> &more) {
    for (const ValueType &type : more) {
        types.push_back(&type);
    }
    return types;
}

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

const ValueType &boolean_type() {
    static const ValueType type{
        "boolean", "boolean", "::boolean", [](Value n) { return std::string(n == 0 ? "f" : "t"); }, nullptr, 2};
    return type;
}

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

// Not every server is built with ICU.
const char *const set_up_types = R"(DO $$ BEGIN CREATE COLLATION linguistic FROM "und-x-icu";
EXCEPTION WHEN undefined_object THEN CREATE COLLATION linguistic FROM "POSIX"; END $$)";

std::vector<const ValueType *> key_types() {
    static const std::vector<ValueType> scattered{
        {"smallint", "smallint", "::smallint", scatter<std::int16_t>},
        {"integer", "integer", "::integer", scatter<std::int32_t>},
        {"bigint", "bigint", "::bigint", scatter<std::int64_t>},
        {"numeric", "numeric", "::numeric", scatter<std::int64_t>},
        {"float8", "float8", "::float8", scatter<std::int32_t>},
        {"text", "text", "::text", scattered_word},
        {R"(text COLLATE "C")", "text", "::text", scattered_word},
        {"text COLLATE linguistic", "text", "::text", scattered_word},
        {"uuid", "uuid", "::uuid", scattered_uuid},
    };
    // These two have no hash operator class, and a tsvector cannot be hashed by its bits either.
    static const ValueType tsvector{"tsvector", "tsvector", "::tsvector",
                                    [](Value n) { return "'w" + digits(n) + "'"; }};
    static const ValueType money{"money", "numeric", "::money::numeric", cents};
    std::vector<const ValueType *> types{&integer_type(), &integer_type(),     &smallint_type(), &bigint_type(),
                                         &text_type(),    &varchar_type(),     &numeric_type(),  &uuid_type(),
                                         &date_type(),    &timestamptz_type(), &money,           &tsvector};
    return with_all(types, scattered);
}

std::vector<const ValueType *> order_types() {
    return {&integer_type(), &numeric_type(), &date_type(), &timestamptz_type()};
}

std::vector<const ValueType *> time_types() {
    return {&timestamptz_type(), &timestamptz_type(), &timestamp_type(), &date_type()};
}

std::vector<const ValueType *> data_types() {
    static const std::vector<ValueType> only_data{
        {"numeric(8,2)", "numeric", "::numeric", cents, [](Value n) { return digits(n) + ".495"; }},
        {"interval", "interval", "::interval", [](Value n) { return digits(n + 2) + " days"; }},
        {"char(4)", "text", "::bpchar::text", digits, [](Value n) { return digits(n) + " "; }},
        {"float8", "float8", "::float8", [](Value n) { return n == 0 ? "NaN" : digits(n) + ".25"; }},
        {"json", "json", "::json", document},
        {"jsonb", "jsonb", "::jsonb", document, [](Value n) { return R"({"b":null,"a":[)" + digits(n) + "]}"; }},
        {"point", "point", "::point", [](Value n) { return "(1," + digits(n) + ")"; }},
    };
    std::vector<const ValueType *> types{&integer_type(), &smallint_type(),    &bigint_type(),
                                         &text_type(),    &varchar_type(),     &numeric_type(),
                                         &uuid_type(),    &timestamptz_type(), &boolean_type()};
    return with_all(types, only_data);
}
