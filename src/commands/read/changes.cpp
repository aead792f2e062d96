#include "commands/read/changes.h"

#include "rows/packed.h"
#include "store/heap/gate.h"

namespace mh {
namespace {

void check_runs(const Table &table, int64 from_run, int64 to_run) {
    table.require_history("changes");
    table.refuse_event_time("changes");
    table.layout.require("changes", {run_stamp, closed_run_stamp});
    if (to_run < from_run)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("to_run must not be less than from_run"),
                errhint("Swap them, or leave to_run out for one run."));
    const int64 sealed = table.registration.sealed_run;
    if (sealed > 0 && from_run <= sealed)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("changes of table \"%s\" up to run " INT64_FORMAT " are no longer complete", table.name, sealed),
                errdetail("Since then, versions were pruned or the table was registered differently."),
                errhint("Ask for run " INT64_FORMAT " or later.", sealed + 1));
    if (const int64 rewritten = last_rewriting_run(table.registration, std::max<int64>(from_run, 1) - 1))
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("changes of table \"%s\" up to run " INT64_FORMAT " are no longer complete", table.name, rewritten),
            errdetail("That run rewrote earlier versions."),
            errhint("Compare two results of merge_history.known_at_run(), or ask for a later run."));
}

// Takes versions by run and key, a closed one before the one that was opened. Run 0 stands for a span of time.
class Pairing {
public:
    Pairing(const Table &table, const ResultSet &results)
        : table_(table),
          report_(table, results),
          codec_(table.shape, table.data_columns, Toast::keep),
          closed_(table.shape.new_row()) {}

    void add(int64 run, bool opened, const Row &version) {
        if (run_ != run || !opened || (!held_.empty() && table_.key.compare(closed_, version) != 0))
            finish();
        if (run_ != run)
            start_run(run);
        if (!opened)
            return codec_.unpack(codec_.pack(version, held_), closed_);
        const auto is_same = [&](int column) {
            return contains(table_.registration.untracked, column) || table_.content.same(column, closed_, version);
        };
        if (run != 0 || held_.empty() || !std::ranges::all_of(compared_, is_same))
            report_.add(run, held_.empty() ? Action::inserted : Action::updated, held_.empty() ? nullptr : &closed_,
                        &version, compared_);
        held_.clear();
    }

    void finish() {
        if (!held_.empty())
            report_.add(run_, Action::expired, &closed_, nullptr, {});
        held_.clear();
    }

private:
    void start_run(int64 run) {
        run_ = run;
        const std::optional<LoggedRun> logged = find_run(table_.registration, run);
        compared_.clear();
        compared_.append(without(table_.data_columns, logged ? logged->absent_columns : table_.fresh_columns));
    }

    const Table &table_;
    Report report_;
    RowCodec codec_;
    RowBlock held_;
    Row closed_;
    int64 run_ = -1;
    Array<int> compared_;
};

// `closed` and `opened` are SQL for the run that did that to a version; `condition` picks versions, and `wanted` runs.
void pair_versions(const Table &table, const char *closed, const char *opened, const char *condition,
                   const char *wanted, Oid type, std::array<Datum, 2> bounds, const ResultSet &results) {
    const char *columns = table.shape.list(table.data_columns, "t.");
    const char *sql = psprintf(
        "SELECT e.run::pg_catalog.int8, e.opened, %s FROM (SELECT *, %s AS merge_history_closed, %s AS "
        "merge_history_opened FROM %s WHERE %s) AS t, "
        "LATERAL (VALUES (merge_history_closed, false), (merge_history_opened, true)) AS e (run, opened) WHERE %s "
        "ORDER BY 1, %s, 2",
        columns, closed, opened, table.sql_name(), table.layout.live_sql(condition), wanted,
        table.shape.list(table.key.columns(), "t."));
    Pairing pairing(table, results);
    const Row version = table.shape.new_row();
    table.statement(sql)
        .returning(INT8OID)
        .returning(BOOLOID)
        .returning(table.shape, table.data_columns)
        .with(type, bounds[0])
        .with(type, bounds[1])
        .without_jit()
        .in_parallel(can_enter_parallel_mode(table.oid))
        .read([&](const Row &result) {
            version.scatter(table.data_columns, result, 2);
            pairing.add(DatumGetInt64(result.values[0]), DatumGetBool(result.values[1]), version);
        });
    pairing.finish();
}

}  // namespace

void list_changes(Oid target, int64 from_run, int64 to_run, const ResultSet &results) {
    const Table &table = table_for_reading(target);
    check_runs(table, from_run, to_run);
    const auto in_range = [](const char *run) {
        return psprintf("%s OPERATOR(pg_catalog.>=) $1 AND %s OPERATOR(pg_catalog.<=) $2", run, run);
    };
    const char *opened = table.layout.quoted(run_stamp);
    const char *closed = table.layout.quoted(closed_run_stamp);
    // Run 0 is what was there before the first run.
    pair_versions(table, closed, opened, psprintf("(%s OR %s)", in_range(opened), in_range(closed)), in_range("e.run"),
                  INT8OID, {Int64GetDatum(std::max<int64>(from_run, 1)), Int64GetDatum(to_run)}, results);
}

void list_changes_between(Oid target, TimestampTz from_time, TimestampTz to_time, const ResultSet &results) {
    const Table &table = table_for_reading(target);
    table.require_history("changes_between");
    table.layout.require("changes_between", {valid_from_stamp, valid_to_stamp});
    refuse_if(to_time < from_time, "to_time must not be before from_time", "Swap them.");
    table.clock().refuse_other_day(from_time, "from_time");
    table.clock().refuse_other_day(to_time, "to_time");
    const char *before = table.layout.period.contains_sql("$1");
    const char *after = table.layout.period.contains_sql("$2");
    pair_versions(table, psprintf("CASE WHEN %s THEN 0 END", before), psprintf("CASE WHEN %s THEN 0 END", after),
                  psprintf("(%s) OPERATOR(pg_catalog.<>) (%s)", before, after), "e.run IS NOT NULL", TIMESTAMPTZOID,
                  {TimestampTzGetDatum(from_time), TimestampTzGetDatum(to_time)}, results);
}

}  // namespace mh
