#include "commands/citus/shard_call.h"

#include "commands/citus/protocol.h"
#include "store/target.h"

namespace mh {
namespace {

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

ShardContext context_of(const Table &table, int64 call, const ResultSet *results) {
    ShardContext context = {call, table.name, {}, table.registration.found_end, table.registration.pruned_end};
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

}  // namespace mh
