#include "commands/register/survey.h"

namespace mh {
namespace {

class Survey {
public:
    explicit Survey(const Table &table)
        : table_(table),
          layout_(table.layout),
          row_(table.shape.new_row()),
          may_show_rows_(!row_security_applies(table.oid)) {}

    void check_one_current_row() const {
        const char *key = table_.shape.list(table_.key.columns());
        Statement(psprintf("SELECT %s FROM %s WHERE %s GROUP BY %s HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 1 "
                           "LIMIT 1",
                           key, table_.sql_name(), layout_.current_sql(), key))
            .in_parallel()
            .read([&](const Row &found) {
                row_.scatter(table_.key.columns(), found, 0);
                refuse(ERRCODE_UNIQUE_VIOLATION,
                       table_.registration.history ? "two current rows for a key" : "two rows for a key",
                       table_.key.columns(),
                       table_.registration.history
                           ? "Close or delete all but one of them, or add the missing column to the key."
                           : "Delete all but one of them, or add the missing column to the key.");
            });
    }

    void read_versions(Registration &registration) const {
        Array<int> columns(table_.key.columns());
        columns.append(layout_.all_columns());
        columns.append(table_.order.columns());
        const char *odd_flag = layout_.has(current_stamp) ? layout_.odd_flag_sql() : "false";
        const Moment too_late = far_ahead();
        Statement(psprintf("SELECT (%s) IS TRUE, (%s) IS TRUE, %s FROM %s", layout_.current_sql(), odd_flag,
                           table_.shape.list(columns), table_.sql_name()))
            .without_jit()
            .read([&](const Row &found) {
                row_.scatter(columns, found, 2);
                if (DatumGetBool(found.values[1]))
                    refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a flag that is not 1 or 0, or 'Y' or 'N'",
                           layout_.columns({current_stamp}), "Update the flags to those values.");
                registration.found_run = std::max(
                    {registration.found_run, layout_.number(run_stamp, row_), layout_.number(closed_run_stamp, row_)});
                if (registration.event_time)
                    check_event();
                if (DatumGetBool(found.values[0]) || !layout_.has(valid_to_stamp))
                    return;

                const Moment end = layout_.end_of(row_);
                const bool meant_as_open =
                    registration.event_time ? end == never || end > too_late + century : end > too_late;
                if (meant_as_open && !layout_.has(current_stamp))
                    refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a version that ends in the far future",
                           layout_.columns({valid_to_stamp}),
                           "If that value marks the current versions, pass it as open_end.");
                if (end != never)
                    registration.found_end = std::max(registration.found_end, end);
            });
    }

private:
    // Events may be dated ahead.
    static constexpr int64 century = 36525 * USECS_PER_DAY;

    void check_event() const {
        const Columns order = table_.order.columns();
        if (std::any_of(order.begin(), order.end(), [&](int column) { return row_.nulls[column]; }))
            refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a version with NULL in order_column or tiebreak_column", order,
                   "Each version of an event-time table is an event. Fill in the values.");
        if (table_.event_moment(row_) != layout_.start_of(row_))
            refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a version that does not start at its order_column value",
                   std::array{order[0], layout_.column(valid_from_stamp)},
                   "Each version of an event-time table is an event. Make the two values equal.");
    }

    [[noreturn]] void refuse(int sqlstate, const char *what, Columns at_fault, const char *hint) const {
        const char *detail =
            psprintf("The fault is in (%s); row security hides the values.", table_.shape.list(at_fault));
        if (may_show_rows_ && at_fault.data() == table_.key.columns().data())
            detail = psprintf("Key %s is duplicated.", table_.show_key(row_));
        else if (may_show_rows_)
            detail = psprintf("Key %s has %s.", table_.show_key(row_), table_.shape.show(at_fault, row_));
        ereport(ERROR, errcode(sqlstate), errmsg("table \"%s\" has %s", table_.name, what), errdetail("%s", detail),
                errhint("%s", hint));
    }

    const Table &table_;
    const Layout &layout_;
    Row row_;
    bool may_show_rows_;
};

}  // namespace

void survey_rows(const Table &table, Registration &registration) {
    const Survey survey(table);
    // All rows count, as they do for the index: those of later transactions, and those that a policy hides.
    with_snapshot(GetLatestSnapshot(), [&] {
        without_forced_row_security([&] {
            if (registration.history)
                survey.read_versions(registration);
            if (!table.indexes.current_is_unique)
                survey.check_one_current_row();
        });
    });
}

}  // namespace mh
