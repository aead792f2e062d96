// Points in time, as microseconds since 1970 UTC.
#pragma once

#include <array>
#include <ctime>
#include <string>

using Instant = long long;

constexpr Instant one_second = 1'000'000;
constexpr Instant one_hour = 3600 * one_second;
constexpr Instant one_day = 24 * one_hour;
constexpr Instant test_epoch = 18'687 * one_day;  // 2021-03-01
constexpr Instant forever = 1'000'000 * one_day;

// "2021-03-01 00:00:00.000000"
inline std::string timestamp_text(Instant instant) {
    const std::time_t seconds = instant / one_second;
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    std::array<char, 32> text{};
    const std::size_t length = std::strftime(text.data(), text.size(), "%F %T.", &parts);
    return std::string(text.data(), length) + std::to_string(one_second + instant % one_second).substr(1);
}

inline std::string timestamptz_sql(Instant instant) {
    return "timestamptz '" + (instant == forever ? "infinity" : timestamp_text(instant) + "+00") + "'";
}

// SQL for the microseconds of a timestamptz, or for those of a timestamp or date read as UTC.
inline std::string microseconds_sql(const std::string &expression) {
    return "round(extract(epoch FROM " + expression + ") * 1000000)";
}
