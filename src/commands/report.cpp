#include "commands/report.h"

namespace mh {

TupleDesc Report::descriptor() {
    constexpr std::array types = {INT8OID, TEXTOID, JSONBOID, TEXTARRAYOID, JSONBOID, JSONBOID};
    TupleDesc descriptor = CreateTemplateTupleDesc(types.size());
    for (size_t column = 0; column < types.size(); ++column)
        TupleDescInitEntry(descriptor, static_cast<AttrNumber>(column + 1), "", types[column], -1, 0);
    return descriptor;
}

Report::Report(const Table &table, const ResultSet &results)
    : table_(table),
      results_(results),
      key_(table.shape, table.key.columns()),
      data_(table.shape, table.data_columns),
      generated_(table) {}

Datum Report::changed(const Row &old_row, const Row &new_row, Columns compared) const {
    Array<Datum> names;
    for (const int column : compared)
        if (!table_.content.same(column, old_row, new_row))
            names.push(CStringGetTextDatum(table_.shape.name(column)));
    return text_array(names);
}

void Report::add_unfinished(int64 run, Action action, const Row *old_row, const Row *new_row, bool new_row_is_finished,
                            Columns compared) const {
    if (old_row)
        generated_.compute(*old_row);
    if (new_row && !new_row_is_finished)
        generated_.compute(*new_row);
    add(run, action, old_row, new_row, compared);
}

void Report::add(int64 run, Action action, const Row *old_row, const Row *new_row, Columns compared) const {
    enum { run_field, action_field, key_field, changed_field, old_field, new_field, width };
    scratch_.use([&] {
        const Row result = null_row(width);
        result.set(run_field, Int64GetDatum(run));
        result.set(action_field, CStringGetTextDatum(action_names[std::to_underlying(action)]));
        result.set(key_field, key_(new_row ? *new_row : *old_row));
        if (old_row && new_row)
            result.set(changed_field, changed(*old_row, *new_row, compared));
        if (old_row)
            result.set(old_field, data_(*old_row));
        if (new_row)
            result.set(new_field, data_(*new_row, old_row));
        // changes_between() has no column for the run.
        const int first = width - results_.descriptor->natts;
        results_.add({result.values + first, result.nulls + first});
    });
}

}  // namespace mh
