#include "commands/citus/provision.h"

#include "catalog/references.h"
#include "catalog/run_log.h"
#include "commands/citus/marker.h"
#include "commands/register/settings.h"
#include "store/companion_ddl.h"

namespace mh {
namespace {

void call_citus(const char *call, std::initializer_list<Oid> tables, const char *column = nullptr) {
    Statement statement(psprintf("SELECT pg_catalog.%s", call));
    for (const Oid table : tables)
        statement.with(REGCLASSOID, ObjectIdGetDatum(table));
    if (column)
        statement.with(TEXTOID, CStringGetTextDatum(column));
    // It has much to say about tables that the caller never named.
    const int settings = NewGUCNestLevel();
    set_for_a_while("client_min_messages", "warning");
    statement.with_texts({}).run();
    AtEOXact_GUC(true, settings);
}

void colocate(Oid table, const char *column, Oid target) {
    call_citus("create_distributed_table($1, $3, colocate_with => $2::pg_catalog.text)", {table, target}, column);
    call_citus("truncate_local_data_after_distributing_table($1)", {table});
}

const char *distribution_column(const Table &table) { return table.shape.name(table.distribution->column); }

bool is_spread_like(Oid other, const Table &table, const char *column) {
    const std::optional<Distribution> spread = distribution_of(other);
    if (!spread || !table.distribution)
        return !spread && !table.distribution;
    return spread->colocation == table.distribution->colocation && spread->column == get_attnum(other, column) - 1;
}

bool is_inbox(std::optional<Oid> table) { return table && get_attnum(*table, inbox::call) != InvalidAttrNumber; }

bool has_right_inbox(const Table &table) {
    const std::optional<Oid> found = table.registration.inbox;
    return table.distribution ? is_inbox(found) && is_spread_like(*found, table, "value") : !found;
}

bool has_right_companion(const Table &table, Companion companion) {
    const std::optional<Oid> oid = table.registration.companions[companion];
    return !oid || (is_spread_like(*oid, table, table.distribution ? distribution_column(table) : nullptr) &&
                    (!table.distribution || is_marked_for(*oid, table.registration)));
}

// A run could not make one later: the workers would not let its role, nor see what another role has not committed.
Array<Companion> all_that_can_be_needed(const Table &table) {
    Array<Companion> wanted = usual_companions(table);
    if (table.distribution && table.has_order())
        wanted.push(deletes_companion);
    if (table.distribution && table.layout.period.has_start() && table.layout.period.has_end())
        wanted.push(replaced_companion);
    return wanted;
}

bool is_provided_for(const Table &table) {
    const auto exists = [&](Companion companion) { return table.registration.companions[companion].has_value(); };
    return (!table.distribution ||
            (has_current_marker(table.registration) && std::ranges::all_of(all_that_can_be_needed(table), exists))) &&
           has_right_inbox(table) &&
           std::ranges::all_of(all_companions, [&](Companion each) { return has_right_companion(table, each); });
}

// Every role may add rows and read them, since any may load the target. None sees another's, which are never committed.
Oid create_inbox(const Table &table) {
    const Oid schema = get_rel_namespace(table.oid);
    const auto &column = table.shape[table.distribution->column];
    const char *name = ChooseRelationName(table.name, nullptr, "inbox", schema, false);
    const auto sql_name = [&] { return quote_qualified_identifier(get_namespace_name(schema), name); };
    run_ddl({table.oid}, [&] {
        return psprintf("CREATE TABLE %s (value %s%s, %s bigint, place bigint, payload pg_catalog.text[]) USING heap",
                        sql_name(), format_type_with_typemod(column.atttypid, column.atttypmod),
                        collate_clause(column.attcollation), inbox::call);
    });
    run_ddl({table.oid}, [&] {
        return psprintf("ALTER TABLE %s REPLICA IDENTITY FULL, OWNER TO %s", sql_name(),
                        quote_identifier(GetUserNameFromId(table.owner, false)));
    });
    run_ddl({table.oid}, [&] { return psprintf("GRANT SELECT, INSERT ON %s TO PUBLIC", sql_name()); });
    const Oid created = get_relname_relid(name, schema);
    colocate(created, "value", table.oid);
    return created;
}

void spread_companion(Oid target, Companion companion) {
    // Each of these steps can replace the companion, and so the registration.
    const auto oid = [&] { return *registered_table(target).registration.companions[companion]; };
    const Table &table = registered_table(target);
    write_companion_marker(oid(), table.registration);
    if (has_right_companion(table, companion))
        return;
    if (distribution_of(oid()))
        call_citus("undistribute_table($1)", {oid()});
    if (table.distribution)
        colocate(oid(), distribution_column(table), target);
}

Oid find_successor(const char *schema, const char *name) {
    const uint32 suffix = hash_bytes(reinterpret_cast<const unsigned char *>(name), static_cast<int>(strlen(name)));
    Oid found = InvalidOid;
    with_snapshot(GetTransactionSnapshot(), [&] {
        Statement(
            "SELECT oid FROM pg_catalog.pg_class WHERE relnamespace OPERATOR(pg_catalog.=) $1 AND relname "
            "OPERATOR(pg_catalog.~~) $2 "
            "AND relkind OPERATOR(pg_catalog.=) ANY ('{r,p}')")
            .on(RelationRelationId)
            .with(OIDOID, ObjectIdGetDatum(get_namespace_oid(schema, true)))
            .with(TEXTOID, CStringGetTextDatum(psprintf("%%\\_%u", suffix)))
            .returning(OIDOID)
            .read([&](const Row &row) { found = DatumGetObjectId(row.values[0]); });
    });
    return found;
}

}  // namespace

void require_key_with_distribution_column(const Table &table) {
    if (table.distribution && !contains(table.key.columns(), table.distribution->column))
        ereport(ERROR, errcode(table.misfit.sqlstate),
                errmsg("the key of table \"%s\" must include its distribution column \"%s\"", table.name,
                       distribution_column(table)),
                errdetail("The versions of a key must be in one shard."),
                errhint("Add that column to the key, or distribute the table by a column of the key."));
}

void provide_for_citus(Oid target) {
    if (!has_citus())
        return;
    const Table &table = registered_table(target);
    require_key_with_distribution_column(table);
    if (is_provided_for(table))
        return;
    if (!compat::owns_table(target))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the distribution of table \"%s\" has changed since it was registered", table.name),
                errhint("Its owner must load it once, or call merge_history.register() again."));
    write_marker(table.registration);
    provide_companions(registered_table(target), all_that_can_be_needed(table));
    for (const Companion companion : all_companions)
        if (registered_table(target).registration.companions[companion])
            spread_companion(target, companion);
    if (has_right_inbox(table))
        return;
    Registration registration = registered_table(target).registration;
    drop_inbox(registration);
    registration.inbox = table.distribution ? std::optional(create_inbox(table)) : std::nullopt;
    save_registration(registration);
}

void drop_inbox(const Registration &registration) {
    if (is_inbox(registration.inbox))
        drop_table_beside(*registration.inbox);
}

bool pass_to_successor(Oid dropped, const char *schema, const char *name) {
    const Oid successor = has_citus() ? find_successor(schema, name) : InvalidOid;
    if (!OidIsValid(successor))
        return false;
    for (Registration registration : registrations_with_companion(std::array{dropped})) {
        std::ranges::replace(registration.companions, std::optional(dropped), std::optional(successor));
        if (registration.inbox == dropped)
            registration.inbox = successor;
        if (registration.inbox == successor || is_marked_for(successor, registration))
            save_registration(registration);
    }
    for (Registration registration : registrations_of(dropped)) {
        if (!is_marked_for(successor, registration))
            continue;
        const Array<int> columns = columns_by_marker(successor);
        renumber_settings(registration, columns);
        registration.added_columns = renumbered(registration.added_columns, columns);
        registration.target = successor;
        move_registration(dropped, registration);
        renumber_logged_columns(registration, columns);
        provide_truncate_trigger(registration);
        return true;
    }
    return false;
}

}  // namespace mh
