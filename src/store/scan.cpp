#include "store/scan.h"

namespace mh {
namespace {

// Numbers the positions from 0 in their order, and returns the columns in that order.
Array<int> close_up(std::span<PackedColumn> columns) {
    Array<PackedColumn *> by_position;
    for (PackedColumn &packed : columns)
        by_position.push(&packed);
    std::ranges::sort(by_position, {}, &PackedColumn::position);
    Array<int> selected;
    for (PackedColumn *packed : by_position) {
        packed->position = static_cast<int>(selected.size());
        selected.push(packed->column);
    }
    return selected;
}

}  // namespace

void scan_packed(Target &target, std::span<const PackedColumn> columns, const char *condition, const char *mark,
                 std::span<const NullableDatum> params, BlockHandler handle) {
    const Table &table = target.table;
    const int width = static_cast<int>(columns.size());
    const Packing packing = {{.table = table.oid,
                              .key_width = table.key.columns().size(),
                              .mark_position = mark ? width + target.location_width() : no_column,
                              .ctid_position = width,
                              .tableoid_position = table.partitioned ? width + 1 : no_column},
                             Array<PackedColumn>(columns)};
    const Array<int> selected = close_up(packing.columns);
    Statement statement(psprintf("SELECT %s, %s%s FROM %s WHERE %s", table.shape.list(selected), target.location_sql(),
                                 mark ? psprintf(", %s IS TRUE", mark) : "", table.sql_name, condition));
    Packer packer(table.shape, statement.with_texts(params).without_jit().describe(), packing);
    const auto locate = [&](PackedRows rows) {
        for (PackedRow &row : rows) {
            row.tag = target.locate(row.tag, static_cast<Oid>(row.flags >> 32));
            row.flags &= marked;
        }
        handle(rows);
    };
    with_snapshot(target.snapshot,
                  [&] { target.progress.scanned_in_parallel = read_packed(statement, packer, true, locate); });
}

}  // namespace mh
