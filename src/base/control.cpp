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

// The caller must raise the error again, or roll a subtransaction back.
ErrorData *caught(Work body) {
    MemoryContext caller = CurrentMemoryContext;
    ErrorData *volatile error = nullptr;
    PG_TRY();
    {
        body();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(caller);
        error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    return error;
}

// Leaves the caller in its own memory context.
class Subtransaction {
public:
    Subtransaction() {
        BeginInternalSubTransaction(nullptr);
        MemoryContextSwitchTo(caller_);
    }
    void end(void (*how)()) const {
        how();
        MemoryContextSwitchTo(caller_);
        CurrentResourceOwner = owner_;
    }

private:
    MemoryContext caller_ = CurrentMemoryContext;
    ResourceOwner owner_ = CurrentResourceOwner;
};

}  // namespace

void with_cleanup(Work body, Work cleanup) {
    PG_TRY();
    {
        body();
    }
    PG_CATCH();
    {
        cleanup();
        PG_RE_THROW();
    }
    PG_END_TRY();
    cleanup();
}

void with_reworded_error(Work body, FunctionRef<void(ErrorData &)> reword) {
    if (ErrorData *error = caught(body)) {
        reword(*error);
        ReThrowError(error);
    }
}

void with_snapshot(Snapshot snapshot, Work body) {
    PushActiveSnapshot(snapshot);
    body();
    PopActiveSnapshot();
}

void set_for_a_while(const char *setting, const char *value) {
    set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

void as_role(Oid role, Work body) {
    with_security(role, SECURITY_RESTRICTED_OPERATION, [&] {
        // Or the caller could choose what the names in that role's triggers and functions mean.
        set_for_a_while("search_path", "pg_catalog, pg_temp");
        body();
    });
}

void without_forced_row_security(Work body) { with_security(GetUserId(), 0, body); }

void rolled_back(Work body) {
    const Subtransaction inner;
    with_reworded_error(body, [&](ErrorData &) { inner.end(RollbackAndReleaseCurrentSubTransaction); });
    inner.end(RollbackAndReleaseCurrentSubTransaction);
}

bool succeeds(Work body) {
    const Subtransaction inner;
    const ErrorData *error = caught(body);
    inner.end(error ? RollbackAndReleaseCurrentSubTransaction : ReleaseCurrentSubTransaction);
    if (error && !is_about_the_data(*error))
        ReThrowError(const_cast<ErrorData *>(error));
    return !error;
}

bool is_about_the_data(const ErrorData &error) {
    const int category = ERRCODE_TO_CATEGORY(error.sqlerrcode);
    return category != ERRCODE_OPERATOR_INTERVENTION && category != ERRCODE_INSUFFICIENT_RESOURCES &&
           category != ERRCODE_TRANSACTION_ROLLBACK;
}

int workers_beside_leader(int wanted) {
    const int spare_cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) - 1;
    return parallel_leader_participation ? std::min(wanted, std::max(spare_cores, 1)) : wanted;
}

}  // namespace mh
