#include "commands/citus/shards.h"

#include "catalog/references.h"
#include "commands/citus/marker.h"
#include "commands/citus/provision.h"
#include "query/fragments.h"
#include "store/companion.h"
#include "store/target.h"

namespace mh {
namespace {

// Those that can change what a run does.
constexpr std::array<const char *, 14> shared_settings = {"search_path",
                                                          "TimeZone",
                                                          "DateStyle",
                                                          "IntervalStyle",
                                                          "extra_float_digits",
                                                          "bytea_output",
                                                          "lc_monetary",
                                                          "lock_timeout",
                                                          "maintenance_work_mem",
                                                          "work_mem",
                                                          "max_parallel_workers_per_gather",
                                                          "merge_history.shortcuts",
                                                          "merge_history.direct_writes",
                                                          "merge_history.find_rows"};

// The shards that lie side by side: of the target, of its companions, and of the source.
struct ShardNames {
    struct Name {
        Oid find() const { return get_relname_relid(table, get_namespace_oid(schema, false)); }

        const char *schema = nullptr;
        const char *table = nullptr;
    };

    void pass(Wire &wire) {
        for (Name &name : of)
            wire(name.schema, name.table);
    }
    std::optional<Oid> find(size_t index) const {
        if (!of[index].schema || !of[index].table)
            return std::nullopt;
        const Oid found = of[index].find();
        if (!OidIsValid(found))
            ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                    errmsg("shard \"%s\" is not on this node", of[index].table), errhint("Retry the transaction."));
        LockRelationOid(found, AccessShareLock);
        return found;
    }

    static constexpr size_t target = companion_count;
    static constexpr size_t source = companion_count + 1;
    std::array<Name, companion_count + 2> of;
};

// What a shard cannot learn from its marker.
struct Context {
    void pass(Wire &wire) {
        wire(call, table_name, settings, found_end, pruned_end, added_columns, sequence_columns, sequence_defaults,
             wants_rows);
    }

    int64 call = 0;
    const char *table_name = nullptr;
    Array<const char *> settings = {};
    Moment found_end = 0;
    Moment pruned_end = 0;
    Array<const char *> added_columns = {};
    // Citus gives shards no default that draws from a sequence.
    Array<const char *> sequence_columns = {};
    Array<const char *> sequence_defaults = {};
    bool wants_rows = false;
};

bool check_sequences(Node *node, void *found) {
    Oid sequence = node && IsA(node, NextValueExpr) ? castNode(NextValueExpr, node)->seqid : InvalidOid;
    if (node && IsA(node, Const) && castNode(Const, node)->consttype == REGCLASSOID &&
        !castNode(Const, node)->constisnull)
        sequence = DatumGetObjectId(castNode(Const, node)->constvalue);
    HeapTuple row = OidIsValid(sequence) ? SearchSysCache1(SEQRELID, ObjectIdGetDatum(sequence)) : nullptr;
    if (row) {
        const bool is_big = reinterpret_cast<Form_pg_sequence>(GETSTRUCT(row))->seqtypid == INT8OID;
        ReleaseSysCache(row);
        if (!is_big)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("sequence \"%s\" of a distributed table must be bigint", get_rel_name(sequence)),
                    errdetail("Citus gives each worker a range of its own only of such a sequence."),
                    errhint("Use bigserial, or a bigint identity."));
        *static_cast<bool *>(found) = true;
    }
    return node && compat::walk_expression(node, check_sequences, found);
}

Context context_of(const Table &table, int64 call, const ResultSet *results) {
    Context context = {call, table.name, {}, table.registration.found_end, table.registration.pruned_end};
    for (const char *name : shared_settings)
        context.settings.push(pstrdup(GetConfigOption(name, false, false)));
    for (const int column : table.registration.added_columns)
        context.added_columns.push(table.shape.name(column));
    Relation relation = table_open(table.oid, NoLock);
    for (const int column : table.surrogate_columns) {
        Node *value = build_column_default(relation, column + 1);
        bool has_sequence = false;
        check_sequences(value, &has_sequence);
        if (!has_sequence)
            continue;
        context.sequence_columns.push(table.shape.name(column));
        context.sequence_defaults.push(deparse_expression(value, NIL, false, false));
    }
    table_close(relation, NoLock);
    context.wants_rows = results != nullptr;
    return context;
}

const char *sent_rows_of(Oid inbox, int64 call) {
    return psprintf("FROM %s WHERE %s OPERATOR(pg_catalog.=) " INT64_FORMAT " AND place OPERATOR(pg_catalog.>=) 0",
                    qualified_name(inbox), inbox::call, call);
}

Array<int> columns_named(const Shape &shape, Names names) {
    Array<int> columns;
    for (const char *name : names)
        if (const int column = name ? shape.find_exactly(name) : no_column; column != no_column)
            columns.push(column);
    return columns;
}

Table &describe_shard(const ShardNames &names, const Context &context) {
    const Oid oid = names.find(ShardNames::target).value_or(InvalidOid);
    require_privileges(oid, ACL_NO_RIGHTS);
    Registration registration = registration_by_marker(oid);
    const Shape shape = shape_of(oid);
    const Array<int> with_sequence = columns_named(shape, context.sequence_columns);
    registration.found_end = context.found_end;
    registration.pruned_end = context.pruned_end;
    registration.added_columns = columns_named(shape, context.added_columns);
    registration.regenerate = without(registration.regenerate, with_sequence);
    for (const Companion companion : all_companions)
        if (const std::optional<Oid> found = names.find(companion))
            registration.companions[companion] =
                is_marked_for(*found, registration) && *found != oid ? *found : InvalidOid;

    Table &table = describe(registration);
    table.name = context.table_name ? context.table_name : table.name;
    for (size_t index = 0; index < std::min(with_sequence.size(), context.sequence_defaults.size()); ++index)
        if (const int column = with_sequence[index];
            contains(table.data_columns, column) && context.sequence_defaults[index])
            table.lend_default(column, parse_default(context.sequence_defaults[index], shape[column]));
    require_companions(table);
    return table;
}

void reply(const ResultSet &replies, const Wire &wire) {
    Datum texts = wire.texts();
    bool null = false;
    replies.add({&texts, &null});
}

void send_rows(const ResultSet &results, const ResultSet &replies) {
    TupleTableSlot *slot = MakeSingleTupleTableSlot(results.descriptor, &TTSOpsMinimalTuple);
    const Scratch scratch;
    while (tuplestore_gettupleslot(results.store, true, false, slot))
        scratch.use([&] {
            const Row row = row_of(slot);
            Wire wire;
            bool is_answer = false;
            wire(is_answer);
            for (int column = 0; column < results.descriptor->natts; ++column) {
                const char *value =
                    row.nulls[column]
                        ? nullptr
                        : output_value(row.values[column], TupleDescAttr(results.descriptor, column)->atttypid);
                wire(value);
            }
            reply(replies, wire);
        });
    ExecDropSingleTupleTableSlot(slot);
    tuplestore_end(results.store);
}

void take_row(Wire &wire, const ResultSet &results) {
    const Row row = null_row(results.descriptor->natts);
    for (int column = 0; column < results.descriptor->natts; ++column) {
        const char *value = nullptr;
        wire(value);
        if (value)
            row.set(column, input_value(value, TupleDescAttr(results.descriptor, column)->atttypid, -1));
    }
    results.add(row);
}

}  // namespace

ShardCall::ShardCall(const Table &table) : table_(table), inbox_(*table.registration.inbox) {
    if (!pg_strong_random(&number_, sizeof(number_)))
        ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values"));
    number_ &= PG_INT64_MAX;
}

void ShardCall::open(const Table &table, bool is_large, FunctionRef<void(const ShardCall &)> body) {
    const int settings = NewGUCNestLevel();
    // Citus keeps a shard with the connection that first wrote it, so the first write must open them all.
    if (is_large && most_shards_on_a_node(table.oid) <=
                        pg_strtoint64(GetConfigOption("citus.max_adaptive_executor_pool_size", false, false)))
        set_for_a_while("citus.force_max_query_parallelization", "on");
    body(ShardCall(table));
    AtEOXact_GUC(true, settings);
}

const char *ShardCall::insert_sql() const {
    return psprintf("INSERT INTO %s (%s)", qualified_name(inbox_), inbox::columns);
}

const char *ShardCall::sent_rows_sql() const { return sent_rows_of(inbox_, number_); }

// For each shard, a value that falls into it. Null for a shard that has no row to work on.
Array<const char *> ShardCall::values_in(std::span<const Shard> shards, Oid source) const {
    const auto &column = table_.shape[table_.distribution->column];
    const Oid type = getBaseType(column.atttypid);
    Array<const char *> values;
    values.append(make_zeroed<const char *>(shards.size()));
    size_t left = shards.size();

    const bool takes_numbers = is_text_type(type) || is_whole_number_type(type) || type == UUIDOID;
    const size_t tries = takes_numbers && column.atttypmod < 0 && type == column.atttypid
                             ? std::min<size_t>(shards.size() * 100, PG_INT16_MAX)
                             : 0;
    FmgrInfo *hash = &lookup_type_cache(type, TYPECACHE_HASH_PROC_FINFO)->hash_proc_finfo;
    for (size_t number = 0; left > 0 && number < tries; ++number) {
        const char *value = type == UUIDOID ? psprintf("%032zx", number) : psprintf("%zu", number);
        const int32 hashed = DatumGetInt32(FunctionCall1Coll(hash, column.attcollation, input_value(value, type, -1)));
        const char *&slot = values[std::ranges::lower_bound(shards, hashed, {}, &Shard::last_hash) - shards.begin()];
        left -= !slot;
        slot = slot ? slot : value;
    }

    // Other types, and a shard of a few values, take theirs from the rows at hand.
    MemoryContext caller = CurrentMemoryContext;
    const auto look_in = [&](Oid relation) {
        const char *name = quote_identifier(
            get_attname(relation, static_cast<AttrNumber>(distribution_of(relation)->column + 1), false));
        for (size_t index = 0; index < shards.size(); ++index) {
            if (values[index])
                continue;
            Statement statement(psprintf("SELECT %s FROM %s WHERE pg_catalog.worker_hash(%s) BETWEEN $1 AND $2 LIMIT 1",
                                         name, qualified_name(relation), name));
            statement.on(relation)
                .returning(column.atttypid)
                .with(INT4OID, Int32GetDatum(shards[index].first_hash))
                .with(INT4OID, Int32GetDatum(shards[index].last_hash));
            with_snapshot(GetLatestSnapshot(), [&] {
                statement.read([&](const Row &row) {
                    values[index] = MemoryContextStrdup(caller, portable_text(row.values[0], type));
                });
            });
        }
    };
    if (left == 0)
        return values;
    for (const Oid relation : {table_.oid, OidIsValid(source) ? source : inbox_})
        look_in(relation);
    for (const std::optional<Oid> companion : table_.registration.companions)
        if (companion && compat::owns_table(*companion))
            look_in(*companion);
    return values;
}

void ShardCall::announce(std::span<const Shard> shards, Oid source, int64 &reached) const {
    std::array<std::optional<Oid>, companion_count + 2> tables;
    std::ranges::copy(table_.registration.companions, tables.begin());
    tables[ShardNames::target] = table_.oid;
    tables[ShardNames::source] = OidIsValid(source) ? std::optional(source) : std::nullopt;
    const auto names = make_zeroed<ShardNames>(shards.size());
    for (size_t table = 0; table < tables.size(); ++table) {
        const Array<Shard> its_shards = tables[table] ? shards_of(*tables[table]) : Array<Shard>();
        for (size_t index = 0; index < std::min(its_shards.size(), shards.size()); ++index)
            names[index].of[table] = {get_namespace_name(get_rel_namespace(*tables[table])), its_shards[index].name};
    }

    const Array<const char *> values = values_in(shards, source);
    Array<const char *> rows;
    for (size_t index = 0; index < shards.size(); ++index) {
        Wire wire;
        names[index].pass(wire);
        if (values[index])
            rows.push(psprintf("(%s, " INT64_FORMAT ", -1, %s)", quote_literal_cstr(values[index]), number_,
                               quote_literal_cstr(output_value(wire.texts(), TEXTARRAYOID))));
    }
    reached = std::ssize(rows);
    if (reached > 0)
        Statement(psprintf("%s VALUES %s", insert_sql(), join(rows, ", "))).on(inbox_).run();
}

void ShardCall::run(const char *task, FunctionRef<void(Wire &)> describe_task, Oid source, const ResultSet *results,
                    FunctionRef<void(Wire &)> take_answer) const {
    Wire request;
    context_of(table_, number_, results).pass(request);
    request(task);
    describe_task(request);

    const Array<Shard> shards = shards_of(table_.oid);
    int64 unanswered = 0;
    announce(shards, source, unanswered);
    // From here on, Citus keeps the shards as they are.
    const auto is_same = [](const Shard &left, const Shard &right) { return strcmp(left.name, right.name) == 0; };
    if (!std::ranges::equal(shards, shards_of(table_.oid), is_same))
        raise_concurrent_change(table_, "Its shards were split.");

    Statement statement(psprintf(
        "SELECT merge_history.on_shard(tableoid, payload, $1) FROM %s WHERE %s OPERATOR(pg_catalog.=) " INT64_FORMAT
        " AND place OPERATOR(pg_catalog.<) 0",
        qualified_name(inbox_), inbox::call, number_));
    CommandCounterIncrement();
    with_snapshot(GetLatestSnapshot(), [&] {
        statement.on(inbox_)
            .with(TEXTARRAYOID, request.texts())
            .returning(TEXTARRAYOID)
            .without_jit()
            .read([&](const Row &reply) {
                Wire wire(reply.values[0]);
                bool is_answer = false;
                wire(is_answer);
                unanswered -= is_answer;
                is_answer ? take_answer(wire) : take_row(wire, *results);
            });
    });
    if (unanswered != 0)
        raise_concurrent_change(table_, "Not every shard answered once.");
}

void serve_shard(Oid inbox, Datum shard_names, Datum request_texts, const ResultSet &replies,
                 FunctionRef<void(const ShardTask &)> perform) {
    Wire request(request_texts);
    Wire names_wire(shard_names);
    ShardNames names;
    Context context;
    const char *task = nullptr;
    names.pass(names_wire);
    context.pass(request);
    request(task);
    require_privileges(inbox, ACL_SELECT | ACL_INSERT);
    refuse_if(!task || get_attnum(inbox, inbox::call) == InvalidAttrNumber, "merge_history.on_shard() is internal",
              "Call merge_history.load() on the coordinator.");

    const int settings = NewGUCNestLevel();
    for (size_t index = 0; index < std::min(shared_settings.size(), context.settings.size()); ++index)
        set_for_a_while(shared_settings[index], context.settings[index]);
    const Table &table = describe_shard(names, context);
    const std::optional<Oid> source = names.find(ShardNames::source);
    const ResultSet results = {tuplestore_begin_heap(false, false, work_mem), Report::descriptor()};
    Wire answer;
    bool is_answer = true;
    answer(is_answer);
    with_stand_in(table, [&] {
        perform({task, table, source ? qualified_name(*source) : sent_rows_of(inbox, context.call), !source, request,
                 answer, context.wants_rows ? &results : nullptr});
    });
    send_rows(results, replies);
    reply(replies, answer);
    AtEOXact_GUC(false, settings);

    as_role(owner_of(inbox), [&] {
        Statement(psprintf("DELETE FROM %s WHERE %s = $1", qualified_name(inbox), inbox::call))
            .on(inbox)
            .with(INT8OID, Int64GetDatum(context.call))
            .run();
    });
}

}  // namespace mh
