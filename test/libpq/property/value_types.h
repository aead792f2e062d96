// The models compute with small numbers. A type maps them to distinct SQL values, so two values
// are equal exactly when their numbers are.
#pragma once

#include <string>
#include <vector>

using Value = int;
constexpr Value null_value = -1;

struct ValueType {
    std::string declared;   // in the target
    std::string in_source;  // in a typed source; it may need an assignment cast
    std::string cast;       // from text or the declared type, to one that prints as stored() does
    std::string (*stored)(Value);
    // Other input for the same value, where there is any.
    std::string (*respelled)(Value) = nullptr;
    // How many values the data of a test uses.
    int variety = 4;
};

const ValueType &boolean_type();
const ValueType &integer_type();
const ValueType &bigint_type();
const ValueType &text_type();
// Long enough to be compressed or stored out of line.
const ValueType &wide_text_type();

// In these three a greater number is a later time, counted from 2021-03-01 00:00.
const ValueType &date_type();         // in days
const ValueType &timestamp_type();    // in hours
const ValueType &timestamptz_type();  // in hours, UTC

// SQL that creates what the types below need.
extern const char *const set_up_types;

std::vector<const ValueType *> key_types();
std::vector<const ValueType *> order_types();
std::vector<const ValueType *> time_types();
std::vector<const ValueType *> data_types();
