// Keeps each table's description, and its plans, until the table changes.
#include "table/other_extensions.h"
#include "table/table.h"

namespace mh {
namespace {

struct Entry {
    Oid oid;
    bool stale;
    MemoryContext memory;
    const Table *table;  // null while it is being built, or if that failed
};

HTAB *entries = nullptr;
Oid watched_registrations = InvalidOid;
bool any_stale = false;
const Table *stand_in = nullptr;

template <typename Visit>
void for_each_entry(const Visit &visit) {
    HASH_SEQ_STATUS status;
    hash_seq_init(&status, entries);
    while (auto *entry = static_cast<Entry *>(hash_seq_search(&status)))
        visit(*entry);
}

void invalidate(Datum, Oid relation) {
    const auto mark = [](Entry &entry) { any_stale = entry.stale = true; };
    if (!OidIsValid(relation) || relation == watched_registrations)
        for_each_entry(mark);
    else if (auto *entry = static_cast<Entry *>(hash_search(entries, &relation, HASH_FIND, nullptr)))
        mark(*entry);
}

// A call further up the stack may still be using the description.
void retire(Entry &entry) {
    if (entry.memory)
        MemoryContextSetParent(entry.memory, TopTransactionContext);
    hash_search(entries, &entry.oid, HASH_REMOVE, nullptr);
}

void start_cache() {
    HASHCTL control = {};
    control.keysize = sizeof(Oid);
    control.entrysize = sizeof(Entry);
    entries = hash_create("merge_history tables", 16, &control, HASH_ELEM | HASH_BLOBS);
    CacheRegisterRelcacheCallback(invalidate, 0);
}

// In the caller's memory, so that an error frees it.
const Table *describe(Oid table, MemoryContext &memory) {
    memory = AllocSetContextCreate(CurrentMemoryContext, "merge_history table", ALLOCSET_START_SMALL_SIZES);
    return in_context(memory, [&]() -> const Table * {
        const std::optional<Registration> registration = find_registration(table);
        if (!registration)
            return nullptr;
        Relation relation = table_open(table, NoLock);
        const Table *described = make<Table>(relation, *registration, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE);
        table_close(relation, NoLock);
        return described;
    });
}

}  // namespace

void with_stand_in(const Table &table, Work body) {
    const Table *outer = std::exchange(stand_in, &table);
    with_cleanup(body, [&] { stand_in = outer; });
}

const Table *find_table(Oid table) {
    if (stand_in && stand_in->oid == table)
        return stand_in;
    if (!entries)
        start_cache();
    if (std::exchange(any_stale, false))
        for_each_entry([](Entry &entry) {
            if (entry.stale)
                retire(entry);
        });

    bool found = false;
    auto *entry = static_cast<Entry *>(hash_search(entries, &table, HASH_ENTER, &found));
    if (found && entry->table)
        return entry->table;

    // Entered first, so that an invalidation that arrives meanwhile is not missed.
    *entry = {table, false, nullptr, nullptr};
    watched_registrations = registration_table();
    MemoryContext memory = nullptr;
    const Table *described = describe(table, memory);
    if (!described) {
        MemoryContextDelete(memory);
        hash_search(entries, &table, HASH_REMOVE, nullptr);
        return nullptr;
    }
    entry = static_cast<Entry *>(hash_search(entries, &table, HASH_FIND, nullptr));
    const bool keep = entry && !entry->table;
    MemoryContextSetParent(memory, keep ? CacheMemoryContext : TopTransactionContext);
    if (keep)
        *entry = {table, entry->stale, memory, described};
    return described;
}

const Table &registered_table(Oid table) {
    require_existing(table);
    const Table *found = find_table(table);
    if (!found)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" is not registered", get_rel_name(table)),
                errhint("Call merge_history.register(%s, key => ...) first.", quote_literal_cstr(visible_name(table))));
    return *found;
}

const Table &table_for_reading(Oid table) {
    require_privileges(table, ACL_NO_RIGHTS);
    LockRelationOid(table, AccessShareLock);
    refuse_table_of_other_extension(table);
    return registered_table(table);
}

}  // namespace mh
