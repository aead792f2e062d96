#include "commands/read/period_of.h"

#include "commands/read/version_type.h"

namespace mh {
namespace {

struct PeriodReader {
    explicit PeriodReader(Oid type)
        : row_type(type),
          version_type(type, valid_from_stamp, "period"),
          table(version_type.table()),
          row(table.shape.new_row()) {
        table.require_history("period");
        table.layout.require("period", {valid_from_stamp, valid_to_stamp});
        for (const int column : table.layout.columns({valid_from_stamp, valid_to_stamp}))
            fields.push({column, version_type.field(table.shape.name(column)).attnum});
    }

    Oid row_type;
    LocalTransactionId transaction = compat::local_transaction();  // the table's description lasts no longer
    VersionType version_type;
    const Table &table;
    Row row;
    Array<std::pair<int, AttrNumber>> fields;
};

}  // namespace

Datum period_of(FunctionCallInfo call) {
    const Oid row_type = row_type_of(call);
    auto *reader = static_cast<PeriodReader *>(call->flinfo->fn_extra);
    if (!reader || reader->row_type != row_type || reader->transaction != compat::local_transaction())
        call->flinfo->fn_extra = reader =
            in_context(call->flinfo->fn_mcxt, [&] { return make<PeriodReader>(row_type); });

    HeapTupleHeader version = DatumGetHeapTupleHeader(call->args[0].value);
    for (const auto &[column, field] : reader->fields)
        reader->row.values[column] = GetAttributeByNum(version, field, &reader->row.nulls[column]);
    const Period &period = reader->table.layout.period;
    // As for as_of(), a row without a start is never valid.
    call->isnull = reader->row.nulls[period.start_column()];
    const Span span = period.of(reader->row);
    const TimeType &clock = period.clock();
    RangeBound lower = {TimestampTzGetDatum(clock.instant(span.start)), span.start == DT_NOBEGIN, true, true};
    RangeBound upper = {TimestampTzGetDatum(clock.instant(std::max(span.start, span.end))), span.end == never, false,
                        false};
    return RangeTypePGetDatum(
        compat::serialize_range(lookup_type_cache(TSTZRANGEOID, TYPECACHE_RANGE_INFO), &lower, &upper));
}

}  // namespace mh
