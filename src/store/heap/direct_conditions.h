// When writing through the table access method has the same effect as SQL.
#pragma once

#include "store/writer.h"

namespace mh {

// For all steps of a run that assigns these columns.
bool can_write_directly(const Target &target, Columns assigned);

// For one step on a partitioned table: deletes, and updates that cannot move a row to another partition.
bool can_change_partitions_directly(const Target &target, const WriteStep &step);

}  // namespace mh
