#include "commands/json_key.h"

#include "rows/packed.h"

namespace mh {
namespace {

[[noreturn]] void refuse(const Table &table, int sqlstate, const char *message) {
    const char *example =
        join(table.key.columns(), ", ", [&](int column) { return psprintf("\"%s\": ...", table.shape.name(column)); });
    ereport(ERROR, errcode(sqlstate), errmsg("%s", message),
            errhint("A key of table \"%s\" is written {%s}.", table.name, example));
}

// By column, its name as the object spells it.
std::span<const char *> match_fields(const Table &table, Jsonb *key) {
    if (!JB_ROOT_IS_OBJECT(key))
        refuse(table, ERRCODE_INVALID_PARAMETER_VALUE, "key must be a JSON object");
    const auto fields = make_zeroed<const char *>(table.shape.width());
    JsonbIterator *iterator = JsonbIteratorInit(&key->root);
    JsonbValue item;
    while (const JsonbIteratorToken token = JsonbIteratorNext(&iterator, &item, true)) {
        if (token != WJB_KEY)
            continue;
        const char *name = pnstrdup(item.val.string.val, item.val.string.len);
        const int column = table.shape.find(name);
        if (!contains(table.key.columns(), column) || fields[column])
            refuse(table, ERRCODE_UNDEFINED_COLUMN, psprintf("\"%s\" is not a key column, or names one twice", name));
        fields[column] = name;
    }
    return fields;
}

}  // namespace

Row key_from_json(const Table &table, Jsonb *key) {
    const std::span<const char *> fields = match_fields(table, key);
    const char *definitions = join(table.key.columns(), ", ", [&](int column) {
        if (!fields[column])
            refuse(table, ERRCODE_UNDEFINED_COLUMN, psprintf("key lacks column \"%s\"", table.shape.name(column)));
        return psprintf("%s %s", quote_identifier(fields[column]),
                        format_type_with_typemod(table.shape[column].atttypid, table.shape[column].atttypmod));
    });

    const Row values = table.shape.new_row();
    const RowCodec codec(table.shape, table.key.columns(), Toast::fetch);
    RowBlock copy;
    Statement(psprintf("SELECT * FROM pg_catalog.jsonb_to_record($1) AS k (%s)", definitions))
        .with_texts({})
        .returning(table.shape, table.key.columns())
        .with(JSONBOID, JsonbPGetDatum(key))
        .planned_once(*table.plans)
        .read([&](const Row &result) {
            values.scatter(table.key.columns(), result, 0);
            codec.unpack(codec.pack(values, copy), values);
        });
    return values;
}

}  // namespace mh
