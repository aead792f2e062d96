// Refuses to delete a version that a foreign key references: ON DELETE CASCADE or SET NULL would quietly damage facts.
#pragma once

#include "store/target.h"

namespace mh {

class ForeignKeys {
public:
    explicit ForeignKeys(Target &target);

    bool any() const { return !keys_.empty(); }
    // Locks the version, so that no new reference to it can appear.
    void add_doomed(Handle handle);
    void check();

private:
    struct ForeignKey {
        const char *name;
        Oid referencing;
        Oid referenced;
        Array<int> columns;
        const char *join_sql;
        InputRows *doomed;  // the columns, then the handle
    };

    void add_key(HeapTuple constraint);

    Target &target_;
    Array<ForeignKey> keys_;
};

}  // namespace mh
