// Keeps a table's companions in step with it.
#pragma once

#include "store/companion.h"

namespace mh {

constexpr std::array<const char *, companion_count> companion_labels = {"deletes", "replaced", "events"};

template <typename Visit>
void for_each_companion(const Registration &registration, const Visit &visit) {
    for (const Companion companion : all_companions)
        if (is_companion(registration.companions[companion]))
            visit(*registration.companions[companion], companion);
}

const char *usual_companion_name(Oid target, Companion companion);
// A column's type without its domain.
Oid base_type(const FormData_pg_attribute &column, int32 &modifier);
void alter_companion(Oid companion, const char *how);
void align_row_security(Oid target, Oid companion);

// Gives them the target's present name, schema, owner, row security and columns. `command` is the ALTER TABLE that has
// just run, if any: only that knows a column's old name, or how its values were converted.
void align_companions(const Registration &registration, Node *command);
void drop_companion_column(const Registration &registration, const char *name);

bool companion_is_empty(std::optional<Oid> companion);
void empty_companions(const Registration &registration);

}  // namespace mh
