// The C ABI: each function of the install script, unpacking its arguments for the code that does the work.
#include "base/settings.h"
#include "catalog/references.h"
#include "commands/citus/distributed_run.h"
#include "commands/read/as_of.h"
#include "commands/read/changes.h"
#include "commands/read/known_at.h"
#include "commands/read/period_of.h"
#include "commands/read/verify.h"
#include "commands/register/ddl_events.h"
#include "commands/register/register.h"
#include "commands/repair/forget.h"
#include "commands/repair/undo.h"
#include "commands/run/run.h"
#include "store/heap/index_workers.h"
#include "store/heap/packing_node.h"
#include "store/heap/tally_scan.h"

using namespace mh;

namespace {

// Of a function that needs this release's catalog.
Call arguments_of(FunctionCallInfo fcinfo) {
    require_current_catalog();
    return Call(fcinfo);
}

// All rows are made before the first is fetched.
ResultSet result_set(FunctionCallInfo fcinfo, bits32 flags = 0) {
    InitMaterializedSRF(fcinfo, flags);
    const auto *results = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    return {results->setResult, results->setDesc};
}

}  // namespace

#define SQL_FUNCTION(name)                     \
    PG_FUNCTION_INFO_V1(merge_history_##name); \
    PGDLLEXPORT Datum merge_history_##name(PG_FUNCTION_ARGS)

extern "C" {

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init();  // NOLINT(bugprone-reserved-identifier)
void _PG_init() {             // NOLINT(bugprone-reserved-identifier)
    settings::define();
    register_packing_node();
}

PGDLLEXPORT void merge_history_index_worker(dsm_segment *segment, shm_toc *contents);
void merge_history_index_worker(dsm_segment *segment, shm_toc *contents) { maintain_indexes(segment, contents); }

PGDLLEXPORT void merge_history_tally_worker(dsm_segment *segment, shm_toc *contents);
void merge_history_tally_worker(dsm_segment *segment, shm_toc *contents) { scan_for_tally(segment, contents); }

SQL_FUNCTION(register) {
    with_own_memory([&] { register_table(arguments_of(fcinfo)); });
    PG_RETURN_VOID();
}

SQL_FUNCTION(unregister) {
    unregister_table(arguments_of(fcinfo).target());
    PG_RETURN_VOID();
}

SQL_FUNCTION(merge) {
    const ResultSet results = result_set(fcinfo);
    run_merge(RunArguments(arguments_of(fcinfo), false), &results);
    PG_RETURN_VOID();
}

SQL_FUNCTION(load) {
    Datum summary = summarize(run_merge(RunArguments(arguments_of(fcinfo), true), nullptr));
    bool null = false;
    TupleDesc descriptor = CreateTemplateTupleDesc(1);
    TupleDescInitEntry(descriptor, 1, "summary", JSONBOID, -1, 0);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), &summary, &null));
}

SQL_FUNCTION(as_of) { return evaluate_as_of(fcinfo); }

SQL_FUNCTION(as_of_support) {
    auto *request = reinterpret_cast<Node *>(PG_GETARG_POINTER(0));
    PG_RETURN_POINTER(IsA(request, SupportRequestSimplify) ? simplify_as_of(*castNode(SupportRequestSimplify, request))
                                                           : nullptr);
}

SQL_FUNCTION(traceable_run) { PG_RETURN_INT64(traceable_run(fcinfo)); }

SQL_FUNCTION(period) { return period_of(fcinfo); }

SQL_FUNCTION(local_time) {
    // A join calls this for each row, nearly always with the same zone.
    auto *zone = static_cast<pg_tz *>(fcinfo->flinfo->fn_extra);
    const char *name = text_to_cstring(PG_GETARG_TEXT_PP(1));
    if (!zone || strcmp(name, pg_get_timezone_name(zone)) != 0)
        fcinfo->flinfo->fn_extra = zone = find_time_zone(name);
    const Timestamp local = local_time(PG_GETARG_TIMESTAMPTZ(0), zone);
    if (!TIMESTAMP_NOT_FINITE(local) && !IS_VALID_TIMESTAMP(local))
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE), errmsg("timestamp out of range"));
    PG_RETURN_TIMESTAMP(local);
}

SQL_FUNCTION(changes) {
    Call call = arguments_of(fcinfo);
    const Oid target = call.target();
    const int64 from_run = DatumGetInt64(call.required("from_run"));
    list_changes(target, from_run, call.integer().value_or(from_run), result_set(fcinfo));
    PG_RETURN_VOID();
}

SQL_FUNCTION(changes_between) {
    Call call = arguments_of(fcinfo);
    const Oid target = call.target();
    const TimestampTz from_time = DatumGetTimestampTz(call.required("from_time"));
    list_changes_between(target, from_time, DatumGetTimestampTz(call.required("to_time")), result_set(fcinfo));
    PG_RETURN_VOID();
}

SQL_FUNCTION(known_at) {
    Call call = arguments_of(fcinfo);
    call.optional();
    const TimestampTz at = DatumGetTimestampTz(call.required("at"));
    const Table &table = table_for_known_at(get_fn_expr_argtype(fcinfo->flinfo, 0), "known_at");
    list_known_rows(table, last_run_started_by(table, at), call.json(), result_set(fcinfo));
    PG_RETURN_VOID();
}

SQL_FUNCTION(known_at_run) {
    Call call = arguments_of(fcinfo);
    call.optional();
    const int64 run = DatumGetInt64(call.required("run_id"));
    const Table &table = table_for_known_at(get_fn_expr_argtype(fcinfo->flinfo, 0), "known_at_run");
    list_known_rows(table, run, call.json(), result_set(fcinfo));
    PG_RETURN_VOID();
}

SQL_FUNCTION(undo) {
    Call call = arguments_of(fcinfo);
    const Oid target = call.target();
    const int64 run = DatumGetInt64(call.required("run_id"));
    PG_RETURN_INT64(undo_runs(target, run, call.boolean(false)));
}

SQL_FUNCTION(erase) {
    Call call = arguments_of(fcinfo);
    const Oid target = call.target();
    PG_RETURN_INT64(erase_key(target, DatumGetJsonbP(call.required("key"))));
}

SQL_FUNCTION(prune) {
    Call call = arguments_of(fcinfo);
    const Oid target = call.target();
    PG_RETURN_INT64(prune_versions(target, DatumGetTimestampTz(call.required("before"))));
}

SQL_FUNCTION(verify) {
    verify_history(arguments_of(fcinfo).target(), result_set(fcinfo));
    PG_RETURN_VOID();
}

SQL_FUNCTION(as_text) {
    return CStringGetTextDatum(portable_text(PG_GETARG_DATUM(0), get_fn_expr_argtype(fcinfo->flinfo, 0)));
}

SQL_FUNCTION(on_shard) {
    require_current_catalog();
    serve_shard(
        PG_GETARG_OID(0), PG_GETARG_DATUM(1), PG_GETARG_DATUM(2), result_set(fcinfo, MAT_SRF_USE_EXPECTED_DESC),
        [](const ShardTask &task) { strcmp(task.name, run_task) == 0 ? serve_run(task) : Repair::serve(task); });
    PG_RETURN_VOID();
}

SQL_FUNCTION(follow_ddl) {
    if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("not called as an event trigger"));
    follow_ddl(*reinterpret_cast<EventTriggerData *>(fcinfo->context));
    PG_RETURN_VOID();
}

SQL_FUNCTION(follow_truncate) {
    if (!CALLED_AS_TRIGGER(fcinfo) ||
        !TRIGGER_FIRED_BY_TRUNCATE(reinterpret_cast<TriggerData *>(fcinfo->context)->tg_event))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED), errmsg("not called as a TRUNCATE trigger"));
    follow_truncate(*reinterpret_cast<TriggerData *>(fcinfo->context));
    PG_RETURN_POINTER(nullptr);
}

SQL_FUNCTION(table_ref_in) { PG_RETURN_OID(read_table_ref(PG_GETARG_CSTRING(0))); }
SQL_FUNCTION(table_ref_out) { PG_RETURN_CSTRING(pstrdup(write_table_ref(PG_GETARG_OID(0)))); }
SQL_FUNCTION(column_ref_in) { return read_column_ref(PG_GETARG_CSTRING(0)); }
SQL_FUNCTION(column_ref_out) { PG_RETURN_CSTRING(pstrdup(write_column_ref(PG_GETARG_DATUM(0)))); }

SQL_FUNCTION(column_name) {
    const char *name = column_ref_name(PG_GETARG_DATUM(0));
    if (!name)
        PG_RETURN_NULL();
    return CStringGetTextDatum(name);
}
}
