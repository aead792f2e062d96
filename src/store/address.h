// What is inside a Handle: the number that the Target gave the row's partition, then its ctid.
#pragma once

#include "rows/handle.h"

namespace mh {

// In partition 0.
inline Handle handle_at(Datum ctid) {
    const auto *pointer = reinterpret_cast<const ItemPointerData *>(DatumGetPointer(ctid));
    return Handle{uint64{ItemPointerGetBlockNumberNoCheck(pointer)} << 16 |
                  uint64{ItemPointerGetOffsetNumberNoCheck(pointer)}};
}

inline uint64 tag_at(Datum ctid) { return tag_of(handle_at(ctid)); }

inline Handle in_partition(Handle handle, size_t number) { return Handle{tag_of(handle) | number << 48}; }

inline ItemPointerData ctid_of(Handle handle) {
    ItemPointerData ctid;
    ItemPointerSet(&ctid, static_cast<BlockNumber>(tag_of(handle) >> 16), static_cast<OffsetNumber>(tag_of(handle)));
    return ctid;
}

inline size_t partition_number_of(Handle handle) { return tag_of(handle) >> 48; }

}  // namespace mh
