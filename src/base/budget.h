// How a call shares out maintenance_work_mem. Whatever outgrows its share spills to a temporary file.
#pragma once

#include "base/backend.h"

namespace mh::budget {

struct Share {
    size_t sixteenths;

    size_t bytes() const { return static_cast<size_t>(maintenance_work_mem) * 1024 / 16 * sixteenths; }
};

constexpr Share whole = {16};

// While the source is read. The two sorts get what the filter leaves, and at most their shares.
constexpr Share undecided_rows = {2};
constexpr Share filter = {11};
constexpr Share source_rows = {6};
constexpr Share stored_rows = {4};

// While two tables are tallied, in place of the filter. The sums are gone before the sorts fill.
constexpr Share sums = {11};
constexpr Share places = {2};  // for each side

// While an archive is read: in place of the filter; or twice, before its runs begin.
constexpr Share distinct_rows = {8};
constexpr Share archive_parts = {2};  // the buffers of their files
constexpr Share archive = {4};

// While keys are decided and written. By then the filter is gone, and the sorts empty as the edits fill.
constexpr Share batch = {1};
constexpr Share removals = {1};
constexpr Share edits = {2};  // for each other kind of edit
constexpr Share index_entries = {1};

}  // namespace mh::budget
