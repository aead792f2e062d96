#include "commands/run/json_rows.h"

namespace mh {
namespace {

constexpr uint8 bit_of(jbvType type) { return type == jbvBinary ? 1 << 4 : 1 << type; }

std::string_view string_of(const JsonbValue &value) {
    return {value.val.string.val, static_cast<size_t>(value.val.string.len)};
}

Datum value_as(Oid type, JsonbValue &value) {
    if (type == NUMERICOID)
        return NumericGetDatum(value.val.numeric);
    if (type == BOOLOID)
        return BoolGetDatum(value.val.boolean);
    if (type == TEXTOID && value.type == jbvString)
        return PointerGetDatum(cstring_to_text_with_len(value.val.string.val, value.val.string.len));
    Jsonb *whole = JsonbValueToJsonb(&value);
    return type == JSONBOID ? JsonbPGetDatum(whole) : CStringGetTextDatum(JsonbToCString(nullptr, &whole->root, 0));
}

[[noreturn]] void refuse_shape() {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("rows must be a JSON array of objects"),
            errhint("Write it as [{\"id\": 1, \"city\": \"Leeds\"}, ...]."));
}

}  // namespace

JsonRows::JsonRows(const Table &table, Jsonb *rows, const char *skip_value)
    : table_(table), rows_(rows), skip_value_(skip_value) {
    if (!JB_ROOT_IS_ARRAY(rows) || JB_ROOT_IS_SCALAR(rows))
        refuse_shape();
    for_each_object(
        [&](size_t field, JsonbValue &value) {
            if (value.type != jbvNull && !is_marker(value))
                fields_[field].seen |= bit_of(value.type);
        },
        [&] { ++count_; });
    if (empty())
        for (const int column : table.position_columns)
            fields_.push({table.shape.name(column), column});

    TupleDesc descriptor = CreateTemplateTupleDesc(static_cast<int>(fields_.size()) + 1);
    AttrNumber number = 0;
    for (Field &field : fields_)
        TupleDescInitEntry(descriptor, ++number, "", field.type = type_of(field), -1, 0);
    TupleDescInitEntry(descriptor, ++number, "", BYTEAOID, -1, 0);
    input_ = make<InputRows>(descriptor);
    fill();
}

void JsonRows::for_each_object(FieldVisitor visit, Work after_each) {
    JsonbIterator *iterator = JsonbIteratorInit(&rows_->root);
    JsonbValue value;
    size_t field = 0;
    JsonbIteratorNext(&iterator, &value, false);
    for (bool in_object = false;;) {
        const JsonbIteratorToken token = JsonbIteratorNext(&iterator, &value, in_object);
        if (token == WJB_KEY) {
            field = field_of(string_of(value));
        } else if (token == WJB_VALUE) {
            visit(field, value);
        } else if (token == WJB_BEGIN_OBJECT || token == WJB_END_OBJECT) {
            CHECK_FOR_INTERRUPTS();
            if (std::exchange(in_object, token == WJB_BEGIN_OBJECT))
                after_each();
        } else if (token == WJB_END_ARRAY) {
            return;
        } else {
            refuse_shape();
        }
    }
}

// Objects mostly have the same keys, and jsonb keeps those in one order.
size_t JsonRows::field_of(std::string_view key) {
    for (size_t tried = 0; tried < spellings_.size(); ++tried) {
        last_spelling_ = (last_spelling_ + 1) % spellings_.size();
        if (spellings_[last_spelling_].key == key)
            return spellings_[last_spelling_].field;
    }
    if (spellings_.size() == MaxHeapAttributeNumber)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("rows cannot have more than %d different fields", MaxHeapAttributeNumber));
    const char *name = pnstrdup(key.data(), key.size());
    refuse_if(key.empty(), "rows has a field without a name", "Fields match columns by name.");
    const int column = table_.shape.find(name);
    const auto *field = std::ranges::find_if(
        fields_, [&](const Field &known) { return column != no_column && known.column == column; });
    spellings_.push({key, static_cast<size_t>(field - fields_.begin())});
    if (field == fields_.end())
        fields_.push({name, column});
    return spellings_.back().field;
}

bool JsonRows::is_marker(const JsonbValue &value) const {
    return skip_value_ && value.type == jbvString && string_of(value) == skip_value_;
}

bool JsonRows::is_built_from_json(const Field &field) const {
    if (field.column == no_column || !(field.seen & bit_of(jbvBinary)))
        return false;
    const Oid type = getBaseType(table_.shape[field.column].atttypid);
    return type_is_array(type) || type_is_rowtype(type);
}

// What delete_when would expect of such values, if the column can take that. Text is parsed into any type.
Oid JsonRows::type_of(const Field &field) const {
    Oid type = field.seen == bit_of(jbvNumeric) ? NUMERICOID : field.seen == bit_of(jbvBool) ? BOOLOID : TEXTOID;
    if (field.column == no_column)
        return field.seen & bit_of(jbvBinary) ? JSONBOID : type;
    const Oid wanted = getBaseType(table_.shape[field.column].atttypid);
    if (wanted == JSONBOID || wanted == JSONOID || is_built_from_json(field))
        return JSONBOID;
    if (field.seen == 0)
        return wanted;
    return can_coerce_type(1, &type, &wanted, COERCION_ASSIGNMENT) ? type : TEXTOID;
}

void JsonRows::fill() {
    enum State : char { given, absent };
    const Row &row = input_->row;
    const size_t width = fields_.size();
    auto *states = static_cast<bytea *>(palloc(VARHDRSZ + width));
    SET_VARSIZE(states, VARHDRSZ + width);
    const auto spoken_of = make_zeroed<bool>(width);
    const auto start_object = [&] {
        std::fill_n(VARDATA(states), width, absent);
        std::fill_n(row.nulls, width, true);
        std::ranges::fill(spoken_of, false);
    };
    row.set(static_cast<int>(width), PointerGetDatum(states));
    start_object();

    MemoryContext values = AllocSetContextCreate(CurrentMemoryContext, "merge_history rows", ALLOCSET_DEFAULT_SIZES);
    size_t number = 0;
    const auto take = [&](size_t field, JsonbValue &value) {
        if (std::exchange(spoken_of[field], true))
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("source has more than one column for \"%s\"", table_.shape.name(fields_[field].column)),
                    errdetail("Object %zu of rows spells it in two ways.", number + 1),
                    errhint("Send only one of them."));
        if (is_marker(value) && !contains(table_.key.columns(), fields_[field].column))
            return;
        VARDATA(states)[field] = given;
        if (value.type != jbvNull)
            row.set(static_cast<int>(field), in_context(values, [&] { return value_as(fields_[field].type, value); }));
    };
    for_each_object(take, [&] {
        ++number;
        for (size_t field = 0; field < width; ++field)
            if (!spoken_of[field] && contains(table_.key.columns(), fields_[field].column))
                ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                        errmsg("source lacks column \"%s\", which is part of the key of table \"%s\"",
                               table_.shape.name(fields_[field].column), table_.name),
                        errdetail("Object %zu of rows has no such field.", number),
                        errhint("Give each object its whole key."));
        input_->add();
        MemoryContextReset(values);
        start_object();
    });
    MemoryContextDelete(values);
}

const char *JsonRows::query() const {
    int position = 0;
    const char *columns = join(fields_, "", [&](const Field &field) {
        const char *value = psprintf("c%d", position++);
        if (is_built_from_json(field))
            value = psprintf(
                "(SELECT v FROM pg_catalog.jsonb_to_record(pg_catalog.jsonb_build_object('v', %s)) AS r (v %s))", value,
                format_type_be_qualified(getBaseType(table_.shape[field.column].atttypid)));
        return psprintf("%s AS %s, ", value, quote_identifier(field.name));
    });
    return psprintf("SELECT %sc%d AS merge_history_absent FROM %s", columns, position, InputRows::name);
}

const char *JsonRows::empty_query() const {
    return psprintf("SELECT %s", join(fields_, ", ", [&](const Field &field) {
                        const Oid type =
                            is_built_from_json(field) ? getBaseType(table_.shape[field.column].atttypid) : field.type;
                        return psprintf("NULL::%s AS %s", format_type_be_qualified(type), quote_identifier(field.name));
                    }));
}

}  // namespace mh
