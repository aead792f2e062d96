#include "commands/read/known_at.h"

#include "commands/json_key.h"
#include "rows/key_groups.h"
#include "store/companion_rows.h"
#include "store/lookup.h"
#include "versions/rewinding.h"

namespace mh {
namespace {

void check_is_traceable(const Table &table, int64 run) {
    int64 first = table.registration.untraced_run;
    if (table.kind == Kind::events)
        walk_back(table.registration, [&](const LoggedRun &later) {
            if (later.is_of_first_release())
                first = std::max(first, later.id);
            return later.id > std::max(run, first);
        });
    if (run < first && first > 0)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("what table \"%s\" held before run " INT64_FORMAT " is not known", table.name, first),
                errdetail("Up to that run it was registered differently, or release 0.1.0 loaded its events."),
                errhint("Ask for that run or a later one."));
}

// What the table's policies ask of a row that the caller reads; null if none applies.
const char *row_security_sql(const Table &table) {
    if (!row_security_applies(table.oid))
        return nullptr;
    Query *query = makeNode(Query);
    query->commandType = CMD_SELECT;
    ParseState *state = make_parsestate(nullptr);
    Relation relation = table_open(table.oid, NoLock);
    RangeTblEntry *entry = addRangeTableEntryForRelation(state, relation, AccessShareLock, nullptr, true, true)->p_rte;
    table_close(relation, NoLock);
    compat::take_range_table(query, state);
    List *conditions = NIL;
    List *checks = NIL;
    bool applies = false;
    bool has_subqueries = false;
    get_row_security_policies(query, entry, 1, &conditions, &checks, &applies, &has_subqueries);
    return deparse_expression(reinterpret_cast<Node *>(make_ands_explicit(conditions)),
                              deparse_context_for(table.name, table.oid), true, false);
}

// The companion is read as its owner, so the caller's policies are applied to its rows afterwards.
void read_visible_replaced(const Table &table, int64 run, const Row *key, const GeneratedColumns &generated,
                           Columns columns, RowHandler visit) {
    const char *policies = row_security_sql(table);
    const InputRows kept(table.shape.describe(columns));
    read_replaced(table, run, key, [&](const Row &row) {
        generated.compute(row);
        kept.row.gather(columns, row);
        kept.add();
    });
    const Row row = table.shape.new_row();
    Statement(psprintf("SELECT * FROM %s AS %s (%s) WHERE %s", InputRows::name, quote_identifier(table.name),
                       table.shape.list(columns), policies ? policies : "true"))
        .with_texts({})
        .reading(kept)
        .returning(table.shape, columns)
        .read([&](const Row &result) {
            row.scatter(columns, result, 0);
            visit(row);
        });
    kept.release();
}

// Turns stored and kept rows into what they were after a run.
class PastRows {
public:
    PastRows(const Table &table, Columns columns, int64 run, const ResultSet &results)
        : generated(table),
          table_(table),
          run_(run),
          results_(results),
          codec_(table.shape, columns, Toast::keep),
          maybe_cut_(table.shape, codec_, table.position_columns.size(), budget::whole.bytes()) {}

    void add(const Row &row, bool is_kept) {
        const Stamps stamps = table_.layout.read(row);
        if (table_.kind == Kind::events && stamps.run <= run_ && (is_kept || stamps.closed_run > run_))
            maybe_cut_.add(row, stamps.closed_run);
        else
            put(row, stamps);
    }

    void finish() {
        const Scratch scratch;
        for (KeyGroups keys(table_.shape, table_.key, table_.key.columns().size(), codec_, maybe_cut_); !keys.done();
             keys.advance())
            scratch.use([&] {
                std::optional<Row> earlier;
                for (const PackedRow &packed : keys.rows) {
                    const Row row = codec_.unpacked(packed);
                    if (!earlier || !is_cut_from(table_, *earlier, row))
                        put(row, table_.layout.read(row));
                    earlier = row;
                }
            });
    }

    const GeneratedColumns generated;

private:
    void put(const Row &row, const Stamps &stamps) const {
        const std::optional<Stamps> then = stamps_after(run_, stamps);
        if (!then)
            return;
        if (then->closed_run != stamps.closed_run) {
            table_.layout.stamp(row, *then, &stamps);
            generated.compute(row);
        }
        results_.add(row);
    }

    const Table &table_;
    int64 run_;
    const ResultSet &results_;
    RowCodec codec_;
    RowSort maybe_cut_;
};

}  // namespace

const Table &table_for_known_at(Oid row_type, const char *function) {
    const Oid relation = get_typ_typrelid(row_type);
    if (!OidIsValid(relation))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("%s cannot tell which registered table this row is from", function),
                errdetail("Its first argument is of type %s.", format_type_be(row_type)),
                errhint("Pass a NULL of the table's type: merge_history.%s(NULL::customer, ...).", function));
    const Table &table = table_for_reading(relation);
    table.require_history(function);
    table.layout.require(function, {run_stamp, closed_run_stamp});
    require_companions(table);
    return table;
}

void list_known_rows(const Table &table, int64 run, Jsonb *key_json, const ResultSet &results) {
    check_is_traceable(table, run);
    const Layout &layout = table.layout;
    const Array<int> columns = concatenated({table.position_columns, table.data_columns, layout.all_columns()});
    PastRows past(table, columns, run, results);
    const std::optional<Row> key = key_json ? std::optional(key_from_json(table, key_json)) : std::nullopt;
    const char *select = psprintf("SELECT %s FROM %s WHERE", table.shape.list(columns), table.sql_name());
    Statement statement = key ? for_key(table, select, *key)
                              : Statement(psprintf("%s %s", select, layout.written_by_sql("$1")))
                                    .with(INT8OID, Int64GetDatum(run))
                                    .without_jit();
    // Citus needs the key to find its shard.
    if (key && !table.distribution)
        statement.planned_once(*table.plans, {Route::by_index, table.oid, table.indexes.versions});
    const Row row = table.shape.new_row();
    statement.on(table.oid, table.shape).returning(table.shape, columns).read([&](const Row &result) {
        row.scatter(columns, result, 0);
        past.add(row, false);
    });
    if (has_pages(table, replaced_companion))
        read_visible_replaced(table, run, key ? &*key : nullptr, past.generated, columns,
                              [&](const Row &kept) { past.add(kept, true); });
    past.finish();
}

int64 last_run_started_by(const Table &table, TimestampTz at) {
    // Before the first run, it held what register() found.
    int64 run = table.registration.found_run;
    walk_back(table.registration, [&](const LoggedRun &logged) {
        run = logged.started_at <= at ? logged.id : logged.id - 1;
        return logged.started_at > at;
    });
    return run;
}

}  // namespace mh
