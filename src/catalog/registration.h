// What register() was told about a table: a row of merge_history.registration.
#pragma once

#include "rows/row.h"

namespace mh {

// The six history columns, in the order of register()'s arguments.
enum Stamp { current_stamp, run_stamp, closed_run_stamp, valid_from_stamp, valid_to_stamp, version_stamp, stamp_count };

constexpr std::array<const char *, stamp_count> stamp_arguments = {
    "current_column", "run_column", "closed_run_column", "valid_from_column", "valid_to_column", "version_column"};

struct Registration {
    pg_uuid_t id{};
    Oid target = InvalidOid;
    Array<int> key;
    bool history = true;
    std::array<int, stamp_count> stamps = {no_column, no_column, no_column, no_column, no_column, no_column};
    const char *open_end = nullptr;
    const char *open_end_iso = nullptr;
    Interval end_offset{};
    std::optional<TimestampTz> first_valid_from;
    const char *time_zone = nullptr;
    Array<int> overwrite;
    Array<int> regenerate;
    int order_column = no_column;
    int tiebreak_column = no_column;
    bool event_time = false;
    Oid companion = InvalidOid;

    // The install script's comments say what these are.
    int64 found_run = 0;
    Timestamp found_end = DT_NOBEGIN;
    int64 sealed_run = 0;
    Timestamp pruned_end = DT_NOBEGIN;
};

// InvalidOid while the extension is being dropped.
Oid registration_table();

// These see what is committed now, whatever the transaction's snapshot.
// More than one only if another database's registrations were copied in. The caller has locked out register().
Array<Registration> registrations_of(Oid target);
std::optional<Registration> find_registration(Oid target);
TransactionId writer_of_registration(Oid target);
void save_registration(const Registration &registration);
// For one that has not changed: makes this transaction its writer, and lets connections keep what they have cached.
void touch_registration(const Registration &registration);
// Removes the runs too. Returns the companions that were registered.
Array<Oid> remove_registration(Oid target);

}  // namespace mh
