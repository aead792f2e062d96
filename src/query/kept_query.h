// A caller's last query, kept like a prepared statement: analysing and planning it would take a quarter of a tiny run.
// Unlike a prepared statement, it serves only while analysing the text anew would give the same.
#pragma once

#include "base/memory.h"

namespace mh {

// Of its first statement.
inline CachedPlanSource &source_of(SPIPlanPtr plan) {
    return *static_cast<CachedPlanSource *>(linitial(SPI_plan_get_plan_sources(plan)));
}

// Lasts as long as the memory context that it was made in. One statement at a time may use it.
class KeptQuery {
public:
    KeptQuery();

    // With its table locked. If it gives null, the caller prepares the query and offers that.
    SPIPlanPtr find(const char *sql, int parameters);
    void offer(SPIPlanPtr plan);

private:
    bool still_serves() const;
    void forget();

    MemoryContext owner_ = CurrentMemoryContext;
    MemoryContextCallback on_delete_;
    SPIPlanPtr plan_ = nullptr;
    // As they were before it was analysed.
    Oid role_ = InvalidOid;
    char *search_path_ = nullptr;
    uint64 name_changes_ = 0;
};

}  // namespace mh
