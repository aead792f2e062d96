#include "commands/report.h"

namespace mh {

Datum summarize(const LoggedRun &run) {
    const char *text = psprintf("{\"run_id\": " INT64_FORMAT, run.id);
    for (size_t action = 0; action < action_names.size(); ++action)
        text = psprintf("%s, \"%s\": " INT64_FORMAT, text, action_names[action], run.counts.of[action]);
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(psprintf("%s}", text)));
}

Report::Report(const Table &table, const ResultSet &results)
    : table_(table),
      results_(results),
      key_(table.shape, table.key.columns()),
      data_(table.shape, table.data_columns) {}

Datum Report::changed(const Row &old_row, const Row &new_row, Columns compared) const {
    Array<Datum> names;
    for (const int column : compared)
        if (!table_.content.same(column, old_row, new_row))
            names.push(CStringGetTextDatum(table_.shape.name(column)));
    return PointerGetDatum(
        construct_array(names.begin(), static_cast<int>(names.size()), TEXTOID, -1, false, TYPALIGN_INT));
}

void Report::add(int64 run, Action action, const Row *old_row, const Row *new_row, Columns compared) const {
    enum { run_field, action_field, key_field, changed_field, old_field, new_field, width };
    scratch_.use([&] {
        const Row result = null_row(width);
        result.set(run_field, Int64GetDatum(run));
        result.set(action_field, CStringGetTextDatum(action_names[static_cast<size_t>(action)]));
        result.set(key_field, key_(new_row ? *new_row : *old_row));
        if (old_row && new_row)
            result.set(changed_field, changed(*old_row, *new_row, compared));
        if (old_row)
            result.set(old_field, data_(*old_row));
        if (new_row)
            result.set(new_field, data_(*new_row));
        results_.add(result);
    });
}

}  // namespace mh
