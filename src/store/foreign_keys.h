// Refuses to delete or move a version that a foreign key references: ON DELETE CASCADE or SET NULL would quietly damage
// facts.
#pragma once

#include "store/target.h"
#include "table/generated.h"

namespace mh {

class ForeignKeys {
public:
    ForeignKeys(Target &target, bool locks);

    bool any() const { return !keys_.empty(); }
    // With `locks`, locks the version, so that no new reference to it can appear.
    void add_doomed(Handle handle, const Row &version);
    void add_rewritten(Handle handle, const Row &version, const Row &rewritten);
    void check();

private:
    struct ForeignKey {
        const char *name;
        Oid referencing;
        Oid referenced;
        bool follows_updates;
        Array<int> columns;
        const char *join_sql;
        InputRows *doomed;
    };

    void add(const ForeignKey &key, Handle handle, const Row &version);
    void add_key(HeapTuple constraint);

    Target &target_;
    bool locks_;
    Array<ForeignKey> keys_;
    const GeneratedColumns *generated_ = nullptr;
};

}  // namespace mh
