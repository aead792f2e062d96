#include "commands/citus/shard_server.h"

#include "commands/citus/marker.h"
#include "commands/citus/protocol.h"
#include "query/fragments.h"
#include "store/companion.h"

namespace mh {
namespace {

Array<int> columns_named(const Shape &shape, Names names) {
    Array<int> columns;
    for (const char *name : names)
        if (const int column = name ? shape.find_exactly(name) : no_column; column != no_column)
            columns.push(column);
    return columns;
}

Table &describe_shard(const ShardNames &names, const ShardContext &context) {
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

}  // namespace

void serve_shard(Oid inbox, Datum shard_names, Datum request_texts, const ResultSet &replies,
                 FunctionRef<void(const ShardTask &)> perform) {
    Wire request(request_texts);
    Wire names_wire(shard_names);
    ShardNames names;
    ShardContext context;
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
