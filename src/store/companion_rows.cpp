#include "store/companion_rows.h"

#include "store/lookup.h"

namespace mh {
namespace {

// `body` gets its name and runs as its owner, with nothing but the system catalogs on the search path.
void with_companion(const Table &table, Companion companion, FunctionRef<void(Oid, const char *)> body) {
    if (const std::optional<Oid> oid = table.registration.companions[companion])
        as_companion_owner(table, [&] { body(*oid, qualified_name(*oid)); });
}

// Whole records compare NULLs as equal, and can still be joined by hashing or merging.
const char *key_record(const Table &table, const char *alias) {
    return psprintf("ROW(%s)::record", join(table.key.columns(), ", ", [&](int column) {
                        return psprintf("%s.%s::%s", alias, table.shape.quoted(column),
                                        format_type_extended(getBaseType(table.shape[column].atttypid), -1,
                                                             FORMAT_TYPE_TYPEMOD_GIVEN));
                    }));
}

Datum write_skips(const Table &table, ColumnSet skips) {
    Array<Datum> names;
    for (const int column : table.data_columns)
        if (skips.has(column))
            names.push(CStringGetTextDatum(table.shape.name(column)));
    return text_array(names);
}

// Deletes the rows that meet `condition`, in which $1 is `before`. Returns the greatest `value` among them.
std::optional<Datum> prune(const Table &table, Companion companion, FunctionRef<const char *()> condition,
                           TimestampTz before, const char *value, Oid type) {
    std::optional<Datum> greatest;
    with_companion(table, companion, [&](Oid oid, const char *name) {
        const auto statement = [&](const char *command) {
            return table.statement(psprintf("%s FROM %s AS c WHERE %s", command, name, condition()))
                .on(oid)
                .with(TIMESTAMPTZOID, TimestampTzGetDatum(before));
        };
        with_snapshot(GetTransactionSnapshot(), [&] {
            statement(psprintf("SELECT max(%s)", value)).returning(type).read([&](const Row &result) {
                if (!result.nulls[0])
                    greatest = result.values[0];
            });
        });
        statement("DELETE").run();
    });
    return greatest;
}

}  // namespace

CompanionWriter::Waiting *CompanionWriter::start(Columns columns, std::initializer_list<Oid> more) const {
    TupleDesc descriptor = table_.shape.describe(columns, static_cast<int>(more.size()));
    auto number = static_cast<AttrNumber>(columns.size());
    for (const Oid type : more)
        TupleDescInitEntry(descriptor, ++number, "", type, -1, 0);
    return make<Waiting>(Waiting{Array<int>(columns), InputRows(descriptor)});
}

void CompanionWriter::add(Companion companion, const Row &row, ColumnSet skips, const LoggedRun &run) {
    Waiting *&waiting = added_[companion];
    if (!waiting)
        waiting = in_context(owner_, [&] {
            return start(companion_columns(table_, companion), {INT8OID, TIMESTAMPTZOID, TEXTARRAYOID});
        });
    const Row &added = waiting->rows.row;
    const int first = static_cast<int>(waiting->columns.size());
    added.gather(waiting->columns, row);
    added.set(first, Int64GetDatum(run.id));
    added.set(first + 1, TimestampTzGetDatum(companion == deletes_companion ? run.effective_at : run.started_at));
    if (companion == events_companion)
        added.set(first + 2, write_skips(table_, skips));
    waiting->rows.add();
}

void CompanionWriter::overwrite_kept(const Row &row) {
    if (!table_.registration.companions[replaced_companion])
        return;
    if (!overwritten_)
        overwritten_ = in_context(owner_, [&] {
            return start(concatenated({table_.key.columns(), table_.registration.overwrite_all}), {INT8OID});
        });
    overwritten_->rows.row.gather(overwritten_->columns, row);
    const uint64 nulls = null_pattern(table_.key.columns(), row);
    if (std::ranges::count(overwritten_patterns_, nulls) == 0)
        overwritten_patterns_.push(nulls);
    overwritten_->rows.row.set(static_cast<int>(overwritten_->columns.size()), UInt64GetDatum(nulls));
    overwritten_->rows.add();
}

void CompanionWriter::write() const {
    for (const Companion companion : all_companions) {
        const Waiting *waiting = added_[companion];
        if (!waiting)
            continue;
        if (!table_.registration.companions[companion])
            elog(ERROR, "table \"%s\" lacks a companion", table_.name);
        Array<const char *> names = {table_.shape.list(waiting->columns), companion_column::run,
                                     companion_column::time};
        if (companion == events_companion)
            names.push(companion_column::skipped);
        Array<const char *> values;
        while (values.size() < waiting->columns.size() + names.size() - 1)
            values.push(psprintf("c%zu", values.size()));
        with_companion(table_, companion, [&](Oid oid, const char *name) {
            Statement(psprintf("INSERT INTO %s (%s) SELECT %s FROM %s", name, join(names, ", "), join(values, ", "),
                               InputRows::name))
                .on(oid)
                .reading(waiting->rows)
                .planned_once(*table_.plans)
                .run();
        });
        waiting->rows.release();
    }
    if (overwritten_)
        with_companion(table_, replaced_companion, [&](Oid oid, const char *name) { write_overwritten(oid, name); });
}

void CompanionWriter::write_overwritten(Oid companion, const char *name) const {
    size_t position = table_.key.columns().size();
    const char *assignments = join(table_.registration.overwrite_all, ", ", [&](int column) {
        return psprintf("%s = %s", table_.shape.quoted(column), input_column(position++));
    });
    // OFFSET leaves the planner only a loop over the keys.
    for (const uint64 nulls : overwritten_patterns_)
        Statement(psprintf("UPDATE %s AS c SET %s FROM %s, LATERAL (SELECT ctid FROM %s WHERE %s OFFSET 0) AS found "
                           "WHERE %s = $1 AND c.ctid = found.ctid",
                           name, assignments, InputRows::name, name, matches_input(table_, nulls),
                           input_column(position)))
            .on(companion)
            .with(INT8OID, UInt64GetDatum(nulls))
            .reading(overwritten_->rows)
            .planned_once(*table_.plans, {Route::by_ctid_in_order})
            .run();
    overwritten_->rows.release();
}

ColumnSet read_skips(const Table &table, Datum names) {
    const ColumnSet skips = ColumnSet::make(table.shape.width());
    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(names), 0, nullptr);
    for (NullableDatum name; array_iterate(iterator, &name.value, &name.isnull);)
        if (const int column = name.isnull ? no_column : table.shape.find_exactly(TextDatumGetCString(name.value));
            column != no_column)
            skips.add(column);
    return skips;
}

void read_replaced(const Table &table, int64 run, const Row *key, RowHandler visit) {
    const Row row = table.shape.new_row();
    with_companion(table, replaced_companion, [&](Oid oid, const char *name) {
        const char *sql = psprintf("SELECT %s FROM %s WHERE %s > " INT64_FORMAT, table.shape.list(table.stored_columns),
                                   name, companion_column::run, run);
        Statement statement = key ? for_key(table, psprintf("%s AND", sql), *key) : Statement(sql);
        statement.on(oid).returning(table.shape, table.stored_columns).without_jit().read([&](const Row &result) {
            row.scatter(table.stored_columns, result, 0);
            visit(row);
        });
    });
}

int64 last_run_in(const Table &table, Companion companion) {
    int64 last = 0;
    with_companion(table, companion, [&](Oid oid, const char *name) {
        Statement statement(psprintf("SELECT coalesce(max(%s), 0) FROM %s", companion_column::run, name));
        CommandCounterIncrement();
        with_snapshot(GetLatestSnapshot(), [&] {
            statement.on(oid).returning(INT8OID).read(
                [&](const Row &result) { last = DatumGetInt64(result.values[0]); });
        });
    });
    return last;
}

void forget_key(const Table &table, const Row &key) {
    for (const Companion companion : all_companions)
        with_companion(table, companion, [&](Oid oid, const char *name) {
            for_key(table, psprintf("DELETE FROM %s WHERE", name), key)
                .on(oid)
                .planned_once(*table.plans, {Route::by_index})
                .run();
        });
}

void forget_runs_after(const Table &table, int64 run) {
    for (const Companion companion : all_companions)
        with_companion(table, companion, [&](Oid oid, const char *name) {
            Statement(psprintf("DELETE FROM %s WHERE %s > $1", name, companion_column::run))
                .on(oid)
                .with(INT8OID, Int64GetDatum(run))
                .run();
        });
}

void prune_companions(const Table &table, TimestampTz before, Registration &registration) {
    const auto seal = [&](std::optional<Datum> run) {
        registration.sealed_run = std::max(registration.sealed_run, DatumGetInt64(run.value_or(0)));
    };
    const char *of_old_run = psprintf("%s <= $1", companion_column::time);
    if (table.keeps_history() && table.layout.period.has_end())
        seal(prune(
            table, replaced_companion,
            [&] { return psprintf("%s OR %s", table.layout.ended_by_sql("$1"), of_old_run); }, before,
            companion_column::run, INT8OID));
    if (table.kind != Kind::events) {
        prune(table, deletes_companion, [&] { return of_old_run; }, before, companion_column::run, INT8OID);
        return;
    }

    const int order_column = registration.order_column;
    const char *order = table.shape.quoted(order_column);
    const char *is_old = psprintf("c.%s <= %s", order, table.order_time.at_sql("$1"));
    // Late events may still fall into a version that stays, so it keeps its events.
    const auto lost_its_version = [&] {
        const char *position = table.shape.list(table.position_columns);
        const char *first_versions =
            psprintf("SELECT DISTINCT ON (%s) %s FROM %s ORDER BY %s", table.shape.list(table.key.columns()), position,
                     table.sql_name(), position);
        return psprintf("%s AND NOT EXISTS (SELECT FROM (%s) AS t WHERE %s = %s AND ROW(%s) <= ROW(%s))", is_old,
                        first_versions, key_record(table, "t"), key_record(table, "c"),
                        table.shape.list(table.order.columns(), "t."), table.shape.list(table.order.columns(), "c."));
    };
    const Row latest = table.shape.new_row();
    for (const std::optional<Datum> time :
         {prune(
              table, deletes_companion, [&] { return is_old; }, before, order, table.order_time.type()),
          prune(table, events_companion, lost_its_version, before, order, table.order_time.type())}) {
        if (!time)
            continue;
        latest.set(order_column, *time);
        registration.pruned_end = std::max(registration.pruned_end, table.event_moment(latest));
    }
}

}  // namespace mh
