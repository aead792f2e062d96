// What is inside a Handle: the row's ctid, then the number that the Target gave its partition.
#pragma once

#include "rows/handle.h"

namespace mh {

// In partition 0.
inline Handle handle_at(Datum ctid) {
    const auto *pointer = reinterpret_cast<const ItemPointerData *>(DatumGetPointer(ctid));
    return Handle{uint64{ItemPointerGetBlockNumberNoCheck(pointer)} << 32 |
                  uint64{ItemPointerGetOffsetNumberNoCheck(pointer)} << 16};
}

inline uint64 tag_at(Datum ctid) { return tag_of(handle_at(ctid)); }

inline Handle in_partition(Handle handle, size_t number) { return Handle{tag_of(handle) | number}; }

inline ItemPointerData ctid_of(Handle handle) {
    ItemPointerData ctid;
    ItemPointerSet(&ctid, static_cast<BlockNumber>(tag_of(handle) >> 32),
                   static_cast<OffsetNumber>(tag_of(handle) >> 16));
    return ctid;
}

inline size_t partition_number_of(Handle handle) { return tag_of(handle) & 0xffff; }

}  // namespace mh
