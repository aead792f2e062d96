// The gate to this folder. All in it goes below SQL, and may be used only where these functions know that to be the
// same as SQL. What they do not know shuts the gate, and so does merge_history.shortcuts = off.
#pragma once

#include "read/packer.h"
#include "store/writer.h"

namespace mh {

// Whether rows that SQL has found may be known by their fingerprints, and fetched again by their addresses.
bool can_fetch_directly(const Target &target);

// Whether current rows may be found by the index access method.
bool can_probe_directly(const Target &target);

// Whether both tables may be scanned here, and rows be known equal by a tally; and whether workers may help.
bool can_tally(const Target &target, Relation source, const Packer &packer);
bool can_tally_in_parallel(const Target &target, Relation source);

// Whether rows may be packed by copying them from heap tuples.
bool can_copy_tuples(const Packer &packer);

// Whether this process may be in parallel mode while it plans queries on the table, and handles its values.
bool can_enter_parallel_mode(Oid table);
// Whether workers may also do the work of `packer`.
bool can_pack_in_parallel(const Packer &packer);

// For all steps of a run that assigns these columns.
bool can_write_directly(const Target &target, Columns assigned);
// For one step on a partitioned table: deletes, and updates that cannot move a row to another partition.
bool can_change_partitions_directly(const Target &target, const WriteStep &step);

// For a direct write: whether workers may make an index's entries, and whether they may run beside the inserts.
bool can_hand_over_index(const Target &target, Relation index);
bool can_insert_in_parallel_mode(const Target &target, Columns assigned);

}  // namespace mh
