#include "commands/citus/distributed_run.h"

#include "commands/run/archive.h"
#include "commands/run/guards.h"
#include "commands/run/run.h"
#include "commands/run/run_log_entry.h"
#include "query/fragments.h"

namespace mh {
namespace {

constexpr const char *delete_flag = "merge_history_delete";

// Of rows that were sent ahead, `source` is the select list.
void pass_request(Wire &wire, RunArguments &given, Share &share) {
    wire(given.source, given.missing, given.scope, given.duplicates, given.delete_when, given.skip_nulls,
         given.extra_columns, given.effective_at, given.params, given.dry_run, given.keys, given.skip_value,
         given.absent_columns, given.snapshot_column, given.restate, given.effective_until);
    size_t runs = share.runs.size();
    wire(share.snapshots, share.marks_absent_fields, runs);
    for (size_t index = 0; index < runs; ++index) {
        if (wire.is_reading())
            share.runs.push({});
        Run &run = share.runs[index];
        wire(run.logged.id, run.logged.effective_at, run.logged.started_at, run.period.start, run.period.end,
             run.first_start);
    }
}

// Reading adds to what `run` has.
void pass_answer(Wire &wire, Run &run) {
    const auto add = [&](auto &total) {
        auto share = total;
        wire(share);
        total = wire.is_reading() ? total + share : total;
    };
    for (int64 &count : run.logged.counts.of)
        add(count);
    add(run.rows_read);
    add(run.rows_in_scope);
    add(run.rows_missing);
    add(run.logged.rewrote);
    add(run.logged.overwrote);
}

int position_of_distribution_column(const Job &job) {
    return std::ranges::find(job.plan.packing.columns, job.table.distribution->column, &PackedColumn::column)->position;
}

// InvalidOid unless each worker can read its part of the source from a shard of its own.
Oid colocated_source(const Job &job, RunArguments &sent) {
    const Distribution &wanted = *job.table.distribution;
    const Oid source = job.arguments.source ? source_relation(job.arguments.source) : InvalidOid;
    const std::optional<Distribution> spread = OidIsValid(source) ? distribution_of(source) : std::nullopt;
    const int position = position_of_distribution_column(job);
    if (!spread || spread->colocation != wanted.colocation ||
        spread->column != get_attnum(source, job.source.name(position)) - 1 ||
        job.source[position].atttypmod != job.table.shape[wanted.column].atttypmod)
        return InvalidOid;
    if (!job.arguments.delete_when)
        return source;
    sent.delete_when = portable_condition(job.arguments.delete_when, source, job.arguments.params);
    return sent.delete_when ? source : InvalidOid;
}

// Citus cannot run a statement that reads InputRows, so their texts travel as parameters.
int64 send_from_here(Statement texts, const ShardCall &call, const char *type) {
    MemoryContext caller = CurrentMemoryContext;
    const std::array columns = {initArrayResult(TEXTOID, caller, true), initArrayResult(TEXTOID, caller, true)};
    texts.returning(TEXTOID).returning(TEXTOID).read([&](const Row &row) {
        for (size_t column = 0; column < columns.size(); ++column)
            accumArrayResult(columns[column], row.values[column], row.nulls[column], TEXTOID, caller);
    });
    Statement insert(psprintf("%s SELECT value::%s, " INT64_FORMAT
                              ", place, payload::pg_catalog.text[] FROM ROWS FROM (pg_catalog.unnest($1), "
                              "pg_catalog.unnest($2)) WITH ORDINALITY AS sent (value, payload, place)",
                              call.insert_sql(), type, call.number()));
    for (ArrayBuildState *column : columns)
        insert.with(TEXTARRAYOID, makeArrayResult(column, caller));
    return static_cast<int64>(insert.on(call.inbox()).run());
}

// Citus moves the rows from worker to worker where it can. Returns how many there are.
int64 send_ahead(const Job &job, const ShardCall &call, RunArguments &sent, Share &share) {
    const Source &source = job.source;
    const PackingRule &rule = source.rule();
    Array<const char *> values;
    Array<const char *> selected;
    Array<const char *> data;
    const auto send = [&](int position, const char *name) {
        const auto &column = source[position];
        if (get_typtype(column.atttypid) == TYPTYPE_PSEUDO)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("source column \"%s\" of type %s cannot be sent to a worker", name,
                           format_type_be(column.atttypid)),
                    errhint("Cast it in the source query."));
        values.push(psprintf("merge_history.as_text(c%d)", position));
        selected.push(psprintf("payload[%zu]::%s AS %s", values.size(),
                               format_type_with_typemod(column.atttypid, column.atttypmod), quote_identifier(name)));
    };
    for (int position = 0; position < source.width(); ++position) {
        send(position, source.name(position));
        if (position != source.snapshot_position())
            data.push(psprintf("c%d IS NOT DISTINCT FROM NULL", position));
    }
    sent.delete_when = source.delete_position() == no_column ? nullptr : delete_flag;
    if (sent.delete_when)
        send(source.delete_position(), delete_flag);
    share.marks_absent_fields = rule.absent_position != no_column;
    if (share.marks_absent_fields) {
        send(rule.absent_position, "merge_history_absent");
        sent.skip_value = nullptr;
    }
    sent.source = join(selected, ", ");

    const int key = position_of_distribution_column(job);
    const char *type = format_type_extended(getBaseType(job.table.shape[job.table.distribution->column].atttypid), -1,
                                            FORMAT_TYPE_TYPEMOD_GIVEN);
    const char *payload = psprintf("ARRAY[%s]", join(values, ", "));
    const char *has_data = data.size() < 2 ? "true" : psprintf("NOT (%s)", join(data, " AND "));
    if (job.arguments.rows)
        return send_from_here(
            source.select_from(
                psprintf("SELECT merge_history.as_text(c%d::%s), %s::pg_catalog.text", key, type, payload), has_data),
            call, type);
    const char *insert =
        psprintf("%s SELECT c%d::%s, " INT64_FORMAT ", %s, %s", call.insert_sql(), key, type, call.number(),
                 job.needs_source_order() ? "pg_catalog.row_number() OVER ()" : "0", payload);
    return static_cast<int64>(source.select_from(insert, has_data).run());
}

// The values of the snapshot column, as a packed row's tag has them.
Array<Datum> find_snapshots(const Job &job, const ShardCall &call, Oid source) {
    const int position = job.source.snapshot_position();
    Array<Datum> found;
    if (position == no_column)
        return found;
    const Oid type = getBaseType(job.source[position].atttypid);
    const char *sql = OidIsValid(source)
                          ? psprintf("SELECT merge_history.as_text(s) FROM (SELECT DISTINCT %s FROM %s) AS d (s)",
                                     quote_identifier(job.source.name(position)), qualified_name(source))
                          : psprintf("SELECT DISTINCT payload[%d] %s", position + 1, call.sent_rows_sql());
    with_snapshot(GetLatestSnapshot(), [&] {
        Statement(sql).on(OidIsValid(source) ? source : call.inbox()).returning(TEXTOID).read([&](const Row &row) {
            if (!row.nulls[0])
                found.push(
                    input_value(TextDatumGetCString(row.values[0]), is_text_type(type) ? TIMESTAMPTZOID : type, -1));
        });
    });
    return found;
}

void run_through(const ShardCall &call, Job &job, Target &target, TimestampTz started_at, const ResultSet *results,
                 Totals &totals) {
    const RunArguments &given = job.arguments;
    RunArguments sent = given;
    if (given.scope)
        sent.scope = portable_condition(given.scope, job.table.oid, given.params);
    if (given.scope && !sent.scope)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the scope of a distributed table cannot have a subquery"),
                errhint("Pass the values through params."));

    target.progress.enter(Phase::reading);
    Share share;
    const Oid source = colocated_source(job, sent);
    const int64 rows_sent = OidIsValid(source) ? 0 : send_ahead(job, call, sent, share);
    share.snapshots = find_snapshots(job, call, source);
    Snapshots snapshots(job);
    for (const Datum value : share.snapshots)
        snapshots.number_of(value);
    snapshots.rank();
    size_t rank = 0;
    snapshots.naming_errors(rank, [&] {
        for (; rank < (given.snapshot_column ? snapshots.count() : 1); ++rank)
            share.runs.push(begin_run(job, target.log, rank == 0 ? given.run_id : std::nullopt,
                                      given.snapshot_column ? snapshots.time(rank) : given.effective_at, started_at));
    });

    target.progress.enter(Phase::matching);
    call.run(
        run_task, [&](Wire &wire) { pass_request(wire, sent, share); }, source, results,
        [&](Wire &wire) {
            for (Run &run : share.runs)
                pass_answer(wire, run);
        });
    int64 rows_read = 0;
    snapshots.naming_errors(rank, [&] {
        for (rank = 0; rank < share.runs.size(); ++rank) {
            Run &run = share.runs[rank];
            rows_read += run.rows_read;
            check_missing_rows(job, run);
            check_absent_columns(job, run);
            end_run(job, target, run);
            totals.add(run.logged);
        }
    });
    if (!OidIsValid(source) && rows_read != rows_sent)
        raise_concurrent_change(job.table, "The shards did not read the rows that were sent to them.");
}

}  // namespace

void run_on_shards(Job &job, Target &target, TimestampTz started_at, const ResultSet *results, Totals &totals) {
    job.source.leave_unread();
    ShardCall::open(job.table, !job.arguments.rows,
                    [&](const ShardCall &call) { run_through(call, job, target, started_at, results, totals); });
}

void serve_run(const ShardTask &task) {
    Share share;
    RunArguments arguments(task.table.oid, share);
    pass_request(task.request, arguments, share);
    arguments.source = task.source_was_sent ? psprintf("SELECT %s %s ORDER BY place",
                                                       arguments.source ? arguments.source : "", task.source)
                                            : task.source;
    run_share(arguments, task.results);
    for (Run &run : share.runs)
        pass_answer(task.answer, run);
}

}  // namespace mh
