#include "store/foreign_keys.h"

#include "query/steering.h"

namespace mh {

ForeignKeys::ForeignKeys(Target &target, bool locks) : target_(target), locks_(locks) {
    const Oid table = target.table.oid;
    if (!target.table.partitioned && !target.relation->trigdesc)
        return;
    for_each_foreign_key([&](HeapTuple key) {
        const Oid referenced = reinterpret_cast<Form_pg_constraint>(GETSTRUCT(key))->confrelid;
        if (belongs_to(referenced, table) || belongs_to(table, referenced))
            add_key(key);
    });
    if (any())
        generated_ = make<GeneratedColumns>(target.table);
}

void ForeignKeys::add_key(HeapTuple constraint) {
    const auto *form = reinterpret_cast<Form_pg_constraint>(GETSTRUCT(constraint));
    int count = 0;
    std::array<AttrNumber, INDEX_MAX_KEYS> theirs{};
    std::array<AttrNumber, INDEX_MAX_KEYS> ours{};
    std::array<Oid, INDEX_MAX_KEYS> operators{};
    DeconstructFkConstraintRow(constraint, &count, theirs.data(), ours.data(), operators.data(), nullptr, nullptr,
                               nullptr, nullptr);

    const Shape &shape = target_.table.shape;
    ForeignKey key = {pstrdup(NameStr(form->conname)),
                      form->conrelid,
                      form->confrelid,
                      form->confupdtype == FKCONSTR_ACTION_CASCADE,
                      {},
                      nullptr,
                      nullptr};
    StringInfo sql = makeStringInfo();
    for (int part = 0; part < count; ++part) {
        const int column = shape.find_exactly(get_attname(key.referenced, ours[part], false));
        key.columns.push(column);
        const char *value = psprintf("(r.c%d%s)", part, collate_clause(shape[column].attcollation));
        if (part > 0)
            appendStringInfoString(sql, " AND ");
        generate_operator_clause(sql, value, shape[column].atttypid, operators[part],
                                 psprintf("f.%s", quote_identifier(get_attname(key.referencing, theirs[part], false))),
                                 get_atttype(key.referencing, theirs[part]));
    }
    key.join_sql = sql->data;
    key.doomed = make<InputRows>(shape.describe(key.columns));
    keys_.push(key);
}

void ForeignKeys::add(const ForeignKey &key, Handle handle, const Row &version) {
    if (!belongs_to(target_.partition_of(handle), key.referenced))
        return;
    if (locks_)
        target_.lock(handle);
    generated_->compute(version);
    key.doomed->row.gather(key.columns, version);
    key.doomed->add();
}

void ForeignKeys::add_doomed(Handle handle, const Row &version) {
    for (const ForeignKey &key : keys_)
        add(key, handle, version);
}

// The backend would be content as soon as another version has taken over its number or its start.
void ForeignKeys::add_rewritten(Handle handle, const Row &version, const Row &rewritten) {
    const Table &table = target_.table;
    const auto moves = [&](int column) {
        return contains(table.layout.all_columns(), column) && !table.content.same(column, version, rewritten);
    };
    for (const ForeignKey &key : keys_)
        if (!key.follows_updates && std::ranges::any_of(key.columns, moves))
            add(key, handle, version);
}

// Like the backend's own check: as the referencing table's owner, and seeing all that is committed.
void ForeignKeys::check() {
    const Shape &shape = target_.table.shape;
    const Row version = shape.new_row();
    for (const ForeignKey &key : keys_) {
        const auto refuse = [&](const Row &result) {
            version.scatter(key.columns, result, 0);
            ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
                    errmsg("cannot delete or move a version of table \"%s\" that foreign key \"%s\" of table \"%s\" "
                           "references",
                           target_.table.name, key.name, get_rel_name(key.referencing)),
                    errdetail("The version has %s.", shape.show(key.columns, version)),
                    errhint("Delete the rows that reference it, or point them at another version, first."));
        };
        // No LIMIT, which would favour a plan that is quadratic when nothing matches.
        const char *sql = psprintf("SELECT r.* FROM %s AS r JOIN %s%s AS f ON %s", InputRows::name,
                                   get_rel_relkind(key.referencing) == RELKIND_PARTITIONED_TABLE ? "" : "ONLY ",
                                   qualified_name(key.referencing), key.join_sql);
        with_snapshot(GetLatestSnapshot(), [&] {
            as_role(owner_of(key.referencing), [&] {
                Statement(sql)
                    .on(key.referencing)
                    .returning(shape, key.columns)
                    .reading(*key.doomed)
                    .without_jit()
                    .read(refuse);
            });
        });
        key.doomed->release();
    }
}

}  // namespace mh
