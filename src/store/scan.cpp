#include "store/scan.h"

namespace mh {
namespace {

// Numbers the positions from 0 in their order, and returns the columns in that order.
Array<int> close_up(std::span<PackedColumn> columns) {
    Array<PackedColumn *> by_position;
    for (PackedColumn &packed : columns)
        by_position.push(&packed);
    std::ranges::sort(by_position, {}, &PackedColumn::place);
    Array<int> selected;
    for (PackedColumn *packed : by_position) {
        packed->position = static_cast<int>(selected.size());
        selected.push(packed->column);
    }
    return selected;
}

}  // namespace

void scan_packed(Target &target, std::span<const PackedColumn> columns, const char *condition,
                 std::span<const Marking> markings, std::span<const NullableDatum> params, BlockHandler handle,
                 Sent sent) {
    const Table &table = target.table;
    const int width = static_cast<int>(columns.size());
    Packing packing = {{.table = table.oid,
                        .key_width = table.key.columns().size(),
                        .ctid_position = width,
                        .tableoid_position = table.partitioned ? width + 1 : no_column,
                        .sent = sent},
                       Array<PackedColumn>(columns)};
    int position = width + target.address_width();
    const char *marks = join(markings, "", [&](const Marking &marking) {
        packing.rule.marks[marking.mark] = position++;
        return psprintf(", (%s) IS TRUE", marking.condition);
    });
    const Array<int> selected = close_up(packing.columns);
    Statement statement(psprintf("SELECT %s, %s%s FROM %s WHERE %s", table.shape.list(selected), target.address_sql(),
                                 marks, table.sql_name(), condition));
    statement.on(table.oid, table.shape).with_texts(params).without_jit();
    Packer packer(table.shape, statement.describe(), packing, tag_at);
    const auto locate = [&](PackedRows rows) {
        if (table.partitioned)
            for (PackedRow &row : rows)
                row.tag = tag_of(target.locate(row.handle(), DatumGetObjectId(row.trailer<Datum>()[0])));
        handle(rows);
    };
    with_snapshot(target.snapshot,
                  [&] { target.progress.scanned_in_parallel = read_packed(statement, packer, true, locate); });
}

}  // namespace mh
