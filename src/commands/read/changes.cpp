#include "commands/read/changes.h"

#include "rows/packed.h"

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
}

// Takes versions by run and key, a closed one before the one that was opened.
class Pairing {
public:
    Pairing(const Table &table, const ResultSet &results)
        : table_(table),
          report_(table, results),
          codec_(table.shape, table.data_columns, Toast::keep),
          closed_(table.shape.new_row()) {}

    void add(int64 run, bool opened, const Row &version) {
        if (run != run_ || !opened || (!held_.empty() && table_.key.compare(closed_, version) != 0))
            finish();
        if (run != run_)
            start_run(run);
        if (!opened)
            return codec_.unpack(codec_.pack(version, held_), closed_);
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
        const Columns absent = logged ? logged->absent_columns : table_.fresh_columns;
        compared_.clear();
        for (const int column : table_.data_columns)
            if (!contains(absent, column))
                compared_.push(column);
    }

    const Table &table_;
    Report report_;
    RowCodec codec_;
    RowBlock held_;
    Row closed_;
    int64 run_ = 0;
    Array<int> compared_;
};

}  // namespace

void list_changes(Oid target, int64 from_run, int64 to_run, const ResultSet &results) {
    const Table &table = table_for_reading(target);
    check_runs(table, from_run, to_run);
    const auto in_range = [](const char *run) {
        return psprintf("%s OPERATOR(pg_catalog.>=) $1 AND %s OPERATOR(pg_catalog.<=) $2", run, run);
    };
    const auto of_table = [&](Columns columns) {
        return join(columns, ", ", [&](int column) { return psprintf("t.%s", table.shape.quoted(column)); });
    };
    const char *opened = of_table(table.layout.columns({run_stamp}));
    const char *closed = of_table(table.layout.columns({closed_run_stamp}));
    const char *sql = psprintf(
        "SELECT e.run::pg_catalog.int8, e.opened, %s FROM %s AS t, LATERAL (VALUES (%s, false), (%s, true)) AS e (run, "
        "opened) "
        "WHERE (%s OR %s) AND %s ORDER BY 1, %s, 2",
        of_table(table.data_columns), table.sql_name(), closed, opened, in_range(opened), in_range(closed),
        in_range("e.run"), of_table(table.key.columns()));

    Pairing pairing(table, results);
    const Row version = table.shape.new_row();
    // Run 0 is what was there before the first run.
    Statement(sql)
        .with(INT8OID, Int64GetDatum(std::max<int64>(from_run, 1)))
        .with(INT8OID, Int64GetDatum(to_run))
        .without_jit()
        .in_parallel()
        .read([&](const Row &result) {
            version.scatter(table.data_columns, result, 2);
            pairing.add(DatumGetInt64(result.values[0]), DatumGetBool(result.values[1]), version);
        });
    pairing.finish();
}

}  // namespace mh
