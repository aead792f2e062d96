#include "store/lookup.h"

#include "store/companion.h"
#include "store/heap/gate.h"
#include "store/heap/index_probes.h"

namespace mh {
namespace {

Oid equality_operator(Oid type) { return lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr; }

// `value_of` gives the SQL for each part of the key, or null for NULL.
const char *key_condition(const Table &table, const char *alias, FunctionRef<const char *(size_t)> value_of) {
    size_t part = 0;
    return join(table.key.columns(), " AND ", [&](int column) {
        const char *value = value_of(part++);
        const char *name = psprintf("%s%s", alias, table.shape.quoted(column));
        // For a composite, IS NULL would also match a row of NULLs.
        if (!value)
            return psprintf("%s IS NOT DISTINCT FROM NULL", name);
        const Oid type = table.shape[column].atttypid;
        StringInfo term = makeStringInfo();
        generate_operator_clause(term, name, type, equality_operator(type), value, type);
        return term->data;
    });
}

// What stands in for the table where its index cannot be used: the rows of the batch's keys, found by one scan.
const char *near_rows(const Target &target, uint64 nulls) {
    const Table &table = target.table;
    return psprintf("WITH near AS MATERIALIZED (SELECT %s, %s FROM %s AS t WHERE EXISTS (SELECT FROM %s WHERE %s)) ",
                    target.address_sql(), table.shape.list(table.stored_columns), table.sql_name(), InputRows::name,
                    matches_input(table, nulls, "t."));
}

// The planner's own test. An index that was built over updated rows waits for older snapshots to end.
bool is_too_new(Oid oid) {
    HeapTuple row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(oid));
    if (!row)
        return false;
    const bool too_new = reinterpret_cast<Form_pg_index>(GETSTRUCT(row))->indcheckxmin &&
                         !TransactionIdPrecedes(HeapTupleHeaderGetXmin(row->t_data), TransactionXmin);
    ReleaseSysCache(row);
    return too_new;
}

const char *condition(const Table &table, const Search &search, uint64 nulls) {
    const Columns key = table.key.columns();
    Array<const char *> terms = {matches_input(table, nulls)};
    if (search.among == Search::current_rows)
        terms.push(table.layout.current_sql());
    if (search.condition)
        terms.push(search.condition);
    if (search.order_comparison) {
        size_t position = key.size();
        terms.push(psprintf("ROW(%s) OPERATOR(pg_catalog.%s) ROW(%s)", table.shape.list(table.order.columns()),
                            search.order_comparison,
                            join(table.order.columns(), ", ", [&](int) { return input_column(position++); })));
    }
    return join(terms, " AND ");
}

// Either keeps the subquery apart, so that the only possible plan is a loop over the keys.
const char *limit_of(const Search &search) {
    if (!search.first_by)
        return "OFFSET 0";
    return psprintf("ORDER BY %s FETCH FIRST ROW %s", search.first_by, search.with_ties ? "WITH TIES" : "ONLY");
}

}  // namespace

uint64 null_pattern(Columns key, const Row &row) {
    uint64 pattern = 0;
    for (size_t part = 0; part < key.size(); ++part)
        pattern |= static_cast<uint64>(row.nulls[key[part]]) << part;
    return pattern;
}

const char *matches_input(const Table &table, uint64 nulls, const char *alias) {
    return key_condition(table, alias,
                         [&](size_t part) { return nulls & (uint64{1} << part) ? nullptr : input_column(part); });
}

Statement for_key(const Table &table, const char *sql, const Row &key) {
    const Columns columns = table.key.columns();
    const auto parameter = [&](size_t part) { return key.nulls[columns[part]] ? nullptr : psprintf("$%zu", part + 1); };
    Statement statement(psprintf("%s %s", sql, key_condition(table, "", parameter)));
    for (const int column : columns)
        statement.with(table.shape[column].atttypid, key.values[column], key.nulls[column]);
    return statement;
}

void look_up(Target &target, const Search &search, const RowCodec &codec, KeyBatch keys,
             FunctionRef<void(size_t, const FoundRow &)> found) {
    if (keys.empty())
        return;
    const Table &table = target.table;
    target.progress.keys_looked_up += static_cast<int64>(keys.size());
    const Oid index = search.among == Search::current_rows ? table.indexes.current : table.indexes.versions;
    const bool by_index = search.among == Search::companion || can_look_up(target, index);
    if (by_index && search.among == Search::current_rows && can_probe_directly(target)) {
        Assert(!search.order_comparison && !search.first_by && !search.condition);
        return probe_current_rows(target, codec, keys, found);
    }
    const Columns given = codec.columns().first(table.key.columns().size() +
                                                (search.order_comparison ? table.order.columns().size() : 0));
    const int position_column = static_cast<int>(given.size());
    TupleDesc descriptor = table.shape.describe(given, 1);
    TupleDescInitEntry(descriptor, static_cast<AttrNumber>(position_column + 1), "position", INT4OID, -1, 0);
    const InputRows input(descriptor);
    const Row row = table.shape.new_row();

    const auto run = [&](uint64 nulls) {
        const auto query = [&](const char *selected, Oid relation) {
            return Statement(psprintf("%sSELECT found.*, %s FROM %s, LATERAL (SELECT %s FROM %s WHERE %s %s) AS found",
                                      by_index ? "" : near_rows(target, nulls), input_column(position_column),
                                      InputRows::name, selected, by_index ? qualified_name(relation) : "near",
                                      condition(table, search, nulls), limit_of(search)))
                .reading(input);
        };
        const char *columns = table.shape.list(search.columns);
        const int width = static_cast<int>(search.columns.size());
        if (search.among != Search::companion) {
            Statement statement = query(psprintf("%s, %s", target.address_sql(), columns), table.oid);
            target.declare(statement, search.columns).returning(INT4OID).without_jit();
            if (by_index)
                statement.planned_once(*table.plans, {Route::by_index, table.oid, index});
            return target.read(statement, search.columns, [&](const Row &stored, Handle handle, const Row &result) {
                found(DatumGetInt32(result.values[target.address_width() + width]), {stored, handle});
            });
        }
        const Oid companion = *table.registration.companions[search.which];
        const char *own = search.which == events_companion
                              ? psprintf("%s, %s", companion_column::run, companion_column::skipped)
                              : "0::int8, NULL::text[]";
        const auto visit = [&](const Row &result) {
            row.scatter(search.columns, result, 0);
            found(DatumGetInt32(result.values[width + 2]),
                  {row, Handle::none, DatumGetInt64(result.values[width]),
                   result.nulls[width + 1] ? std::nullopt : std::optional(result.values[width + 1])});
        };
        as_companion_owner(table, [&] {
            query(psprintf("%s, %s", columns, own), companion)
                .on(companion)
                .returning(table.shape, search.columns)
                .returning(INT8OID)
                .returning(TEXTARRAYOID)
                .returning(INT4OID)
                .planned_once(*table.plans, {Route::by_index})
                .read(visit);
        });
    };

    Array<uint64> patterns;
    for (size_t done = 0; done == 0 || done < patterns.size(); ++done) {
        for (size_t key = 0; key < keys.size(); ++key) {
            codec.unpack_first(given.size(), *keys[key], row);
            const uint64 nulls = null_pattern(table.key.columns(), row);
            if (done == 0 && !std::ranges::contains(patterns, nulls))
                patterns.push(nulls);
            if (nulls != patterns[done])
                continue;
            input.row.gather(given, row);
            input.row.set(position_column, Int32GetDatum(static_cast<int32>(key)));
            input.add();
        }
        run(patterns[done]);
        input.clear();
    }
    input.release();
}

bool can_look_up(const Target &target, Oid index) {
    const Table &table = target.table;
    if (!OidIsValid(index))
        return true;
    const bool too_new =
        table.partitioned ? std::ranges::any_of(members_of(index, NoLock), is_too_new) : is_too_new(index);
    const Columns key = table.key.columns();
    return !too_new && (!row_security_applies(table.oid) || std::ranges::all_of(key, [&](int column) {
        return get_func_leakproof(get_opcode(equality_operator(table.shape[column].atttypid)));
    }));
}

}  // namespace mh
