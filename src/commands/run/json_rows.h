// The argument `rows` as a query: a column for each field that any object has, and last one that tells which are
// absent.
#pragma once

#include "table/table.h"

namespace mh {

class JsonRows {
public:
    JsonRows(const Table &table, Jsonb *rows, const char *skip_value);

    bool empty() const { return count_ == 0; }
    const InputRows &input() const { return *input_; }
    const char *query() const;
    // The same columns, for a statement that does not have the input.
    const char *empty_query() const;

private:
    struct Field {
        const char *name;
        int column;
        uint8 seen = 0;  // a bit for each jbvType of its values
        Oid type = InvalidOid;
    };
    struct Spelling {
        std::string_view key;
        size_t field;
    };
    using FieldVisitor = FunctionRef<void(size_t field, JsonbValue &)>;

    void for_each_object(FieldVisitor visit, Work after_each);
    size_t field_of(std::string_view key);
    bool is_marker(const JsonbValue &value) const;
    Oid type_of(const Field &field) const;
    bool is_built_from_json(const Field &field) const;
    void fill();

    const Table &table_;
    Jsonb *rows_;
    const char *skip_value_;
    Array<Field> fields_;
    Array<Spelling> spellings_;
    size_t last_spelling_ = 0;
    size_t count_ = 0;
    InputRows *input_ = nullptr;
};

}  // namespace mh
