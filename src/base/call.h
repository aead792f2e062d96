// The arguments of a call from SQL, taken one after another in the order of the install script.
#pragma once

#include "base/memory.h"

namespace mh {

class Call {
public:
    explicit Call(FunctionCallInfo call) : call_(call) {}

    // Goes on from this argument.
    Call &at(const char *name) {
        if (!names_) {
            HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call_->flinfo->fn_oid));
            Oid *types = nullptr;
            char *modes = nullptr;
            get_func_arg_info(function, &types, &names_, &modes);
            ReleaseSysCache(function);
        }
        for (next_ = 0; next_ < call_->nargs && strcmp(names_[next_], name) != 0;)
            ++next_;
        return *this;
    }

    std::optional<Datum> optional() {
        if (next_ >= call_->nargs)
            elog(ERROR, "the extension's functions do not match its library");
        const NullableDatum &argument = call_->args[next_++];
        return argument.isnull ? std::nullopt : std::optional(argument.value);
    }
    Datum required(const char *name) {
        const std::optional<Datum> value = optional();
        if (!value)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must not be null", name));
        return *value;
    }

    // For the others, NULL means the default.
    Oid target() { return DatumGetObjectId(required("target")); }
    bool boolean(bool otherwise) { return DatumGetBool(optional().value_or(BoolGetDatum(otherwise))); }
    const char *string(const char *otherwise = nullptr) {
        const std::optional<Datum> value = optional();
        return value ? TextDatumGetCString(*value) : otherwise;
    }
    // A bigint or a timestamptz.
    std::optional<int64> integer() {
        const std::optional<Datum> value = optional();
        return value ? std::optional(DatumGetInt64(*value)) : std::nullopt;
    }
    std::optional<double> real() {
        const std::optional<Datum> value = optional();
        return value ? std::optional(DatumGetFloat8(*value)) : std::nullopt;
    }
    Jsonb *json() {
        const std::optional<Datum> value = optional();
        return value ? DatumGetJsonbP(*value) : nullptr;
    }
    Interval interval() {
        const std::optional<Datum> value = optional();
        return value ? *DatumGetIntervalP(*value) : Interval{};
    }
    Array<NullableDatum> texts() {
        Array<NullableDatum> items;
        const std::optional<Datum> value = optional();
        if (!value)
            return items;
        ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(*value), 0, nullptr);
        for (NullableDatum item; array_iterate(iterator, &item.value, &item.isnull);)
            items.push(item);
        return items;
    }
    Array<const char *> names(const char *argument) {
        Array<const char *> found;
        for (const NullableDatum &item : texts()) {
            if (item.isnull)
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must not contain null", argument));
            found.push(TextDatumGetCString(item.value));
        }
        return found;
    }

private:
    FunctionCallInfo call_;
    int next_ = 0;
    char **names_ = nullptr;
};

}  // namespace mh
