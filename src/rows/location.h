// Where a stored row is: its ctid, then the number that the Target gave its partition. Sorts in physical order.
#pragma once

#include "base/backend.h"

namespace mh {

using Location = uint64;

// In partition 0.
inline Location location_of(Datum ctid) {
    const auto *pointer = reinterpret_cast<const ItemPointerData *>(DatumGetPointer(ctid));
    return Location{ItemPointerGetBlockNumberNoCheck(pointer)} << 32 |
           Location{ItemPointerGetOffsetNumberNoCheck(pointer)} << 16;
}

inline ItemPointerData ctid_of(Location location) {
    ItemPointerData ctid;
    ItemPointerSet(&ctid, static_cast<BlockNumber>(location >> 32), static_cast<OffsetNumber>(location >> 16));
    return ctid;
}

inline size_t partition_number_of(Location location) { return location & 0xffff; }

}  // namespace mh
