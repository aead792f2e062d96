#include "commands/register/survey.h"

#include "store/heap/gate.h"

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
        table_
            .statement(
                psprintf("SELECT %s FROM %s WHERE %s GROUP BY %s HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 1 "
                         "LIMIT 1",
                         key, table_.sql_name(), layout_.current_sql(), key))
            .returning(table_.shape, table_.key.columns())
            .in_parallel(can_enter_parallel_mode(table_.oid))
            .read([&](const Row &found) {
                row_.scatter(table_.key.columns(), found, 0);
                refuse(ERRCODE_UNIQUE_VIOLATION,
                       table_.keeps_history() ? "two current rows for a key" : "two rows for a key",
                       table_.key.columns(),
                       table_.keeps_history()
                           ? "Close or delete all but one of them, or add the missing column to the key."
                           : "Delete all but one of them, or add the missing column to the key.");
            });
    }

    // `old_open_end` is what marked the current versions so far, if that changes.
    void read_versions(std::optional<Moment> old_open_end, Registration &registration) const {
        const Array<int> columns = concatenated({table_.position_columns, layout_.all_columns()});
        table_.statement(psprintf("SELECT %s FROM %s", table_.shape.list(columns), table_.sql_name()))
            .returning(table_.shape, columns)
            .without_jit()
            .read([&](const Row &found) {
                row_.scatter(columns, found, 0);
                check_spelling();
                const Stamps stamps = layout_.read(row_);
                registration.found_run = std::max({registration.found_run, stamps.run, stamps.closed_run});
                if (table_.kind == Kind::events)
                    check_event(stamps);
                if (!layout_.period.is_open(row_))
                    check_end(stamps, old_open_end);
                if (!stamps.current && stamps.span.end != never)
                    registration.found_end = std::max(registration.found_end, stamps.span.end);
            });
    }

private:
    // Events may be dated ahead.
    static constexpr int64 century = 36525 * USECS_PER_DAY;

    void check_spelling() const {
        if (layout_.current.is_odd(row_))
            refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a flag that is not 1 or 0, or 'Y' or 'N'",
                   layout_.columns({current_stamp}), "Update the flags to those values.");
        if (layout_.tombstone.is_odd(row_))
            refuse(ERRCODE_INVALID_PARAMETER_VALUE,
                   psprintf("a tombstone flag that is not %s", layout_.tombstone.show_values()),
                   layout_.columns({tombstone_stamp}), "Update the flags to those values.");
        if (layout_.period.is_range() && !layout_.period.is_half_open(row_))
            refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a period that is NULL, empty or not of the form [start, end)",
                   layout_.columns({period_stamp}),
                   "Give each version a range that includes its start, but not its end.");
    }

    void check_end(const Stamps &stamps, std::optional<Moment> old_open_end) const {
        const bool has_flag = layout_.current.exists();
        if (old_open_end && stamps.span.end >= *old_open_end && (stamps.current || !has_flag))
            refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a current version that the new open_end would close",
                   layout_.columns({valid_to_stamp}),
                   "Keep the open_end, or first update the ends of the current versions to NULL or to the new one.");
        if (!has_flag && stamps.span.end > too_late_ + (table_.kind == Kind::events ? century : 0))
            refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a version that ends in the far future",
                   layout_.columns({valid_to_stamp}), "If that value marks the current versions, pass it as open_end.");
    }

    void check_event(const Stamps &stamps) const {
        const Columns order = table_.order.columns();
        if (std::ranges::any_of(order, [&](int column) { return row_.nulls[column]; }))
            refuse(ERRCODE_INVALID_PARAMETER_VALUE, "a version with NULL in order_column or tiebreak_column", order,
                   "Each version of an event-time table is an event. Fill in the values.");
        if (table_.event_moment(row_) != stamps.span.start)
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
    Moment too_late_ = far_ahead();
};

}  // namespace

void survey_rows(const Table &table, const std::optional<Registration> &previous, Registration &registration) {
    std::optional<Moment> old_open_end;
    if (previous && previous->open_end_iso && table.layout.period.has_end())
        old_open_end = table.clock().parse(previous->open_end_iso);
    const Survey survey(table);
    // All rows count, as they do for the index: those of later transactions, and those that a policy hides.
    with_snapshot(GetLatestSnapshot(), [&] {
        without_forced_row_security([&] {
            if (registration.history)
                survey.read_versions(old_open_end, registration);
            if (!table.indexes.current_is_unique)
                survey.check_one_current_row();
        });
    });
}

}  // namespace mh
