// Whom to blame for settings that do not fit the table: register()'s arguments, or DDL since then.
#pragma once

#include "base/backend.h"

namespace mh {

struct Misfit {
    int sqlstate;
    const char *table;

    [[noreturn]] void raise(const char *message, const char *hint) const {
        const bool since_register = sqlstate == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
        ereport(ERROR, errcode(sqlstate), errmsg("%s", message),
                since_register ? errdetail("Table \"%s\" has changed since it was registered.", table) : 0,
                errhint("%s", since_register ? "Take the change back, or call merge_history.register() again." : hint));
    }
    [[noreturn]] void raise_type(const char *argument, const FormData_pg_attribute &column,
                                 const char *expected) const {
        raise(psprintf("%s \"%s\" cannot be of type %s", argument, NameStr(column.attname),
                       format_type_be(getBaseType(column.atttypid))),
              psprintf("Its type must be %s.", expected));
    }
};

}  // namespace mh
