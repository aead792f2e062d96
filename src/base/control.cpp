#include "base/control.h"

namespace mh {
namespace {

// An error needs no handling here: the abort restores both the role and the settings.
void with_security(Oid role, int restrictions, Work body) {
    Oid caller = InvalidOid;
    int context = 0;
    GetUserIdAndSecContext(&caller, &context);
    SetUserIdAndSecContext(role, context | SECURITY_LOCAL_USERID_CHANGE | SECURITY_NOFORCE_RLS | restrictions);
    const int settings = NewGUCNestLevel();
    body();
    AtEOXact_GUC(false, settings);
    SetUserIdAndSecContext(caller, context);
}

}  // namespace

void with_cleanup(Work body, Work cleanup) {
    PG_TRY();
    { body(); }
    PG_CATCH();
    {
        cleanup();
        PG_RE_THROW();
    }
    PG_END_TRY();
    cleanup();
}

void with_reworded_error(Work body, FunctionRef<void(ErrorData &)> reword) {
    MemoryContext caller = CurrentMemoryContext;
    PG_TRY();
    { body(); }
    PG_CATCH();
    {
        MemoryContextSwitchTo(caller);
        ErrorData *error = CopyErrorData();
        FlushErrorState();
        reword(*error);
        ReThrowError(error);
    }
    PG_END_TRY();
}

void with_snapshot(Snapshot snapshot, Work body) {
    PushActiveSnapshot(snapshot);
    body();
    PopActiveSnapshot();
}

void as_role(Oid role, Work body) { with_security(role, SECURITY_RESTRICTED_OPERATION, body); }

void without_forced_row_security(Work body) { with_security(GetUserId(), 0, body); }

void rolled_back(Work body) {
    MemoryContext caller = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    const auto roll_back = [&] {
        RollbackAndReleaseCurrentSubTransaction();
        MemoryContextSwitchTo(caller);
        CurrentResourceOwner = owner;
    };
    BeginInternalSubTransaction(nullptr);
    MemoryContextSwitchTo(caller);
    with_reworded_error(body, [&](ErrorData &) { roll_back(); });
    roll_back();
}

int spare_cores() { return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) - 1; }

}  // namespace mh
