// Names a stored row for as long as a call lasts. Only the store knows what is inside.
#pragma once

#include "base/backend.h"

namespace mh {

enum class Handle : uint64 { none };

// Handles sort in the order in which the store best visits their rows.
constexpr uint64 tag_of(Handle handle) { return static_cast<uint64>(handle); }

}  // namespace mh
