// What register() was told about a table, and what is known of it since: a row of merge_history.registration.
#pragma once

#include "rows/row.h"

namespace mh {

enum class Kind {
    plain,    // changed in place
    history,  // its versions are dated by runs
    events,   // its versions are dated by events
};

// The history columns.
enum Stamp {
    current_stamp,
    run_stamp,
    closed_run_stamp,
    valid_from_stamp,
    valid_to_stamp,
    version_stamp,
    period_stamp,
    tombstone_stamp,
    stamp_count
};

constexpr std::array<const char *, stamp_count> stamp_arguments = {
    "current_column",  "run_column",     "closed_run_column", "valid_from_column",
    "valid_to_column", "version_column", "period_column",     "tombstone_column"};

// The tables beside a target, for what it has no place for.
enum Companion {
    deletes_companion,   // the deletes that are remembered
    replaced_companion,  // versions as they were before a run rewrote or removed them
    events_companion,    // the events that a version does not tell: partial ones, and those that made none
    companion_count
};

constexpr std::array<Companion, companion_count> all_companions = {deletes_companion, replaced_companion,
                                                                   events_companion};

struct Registration {
    Registration() { stamps.fill(no_column); }

    Kind kind() const { return !history ? Kind::plain : event_time ? Kind::events : Kind::history; }

    pg_uuid_t id{};
    Oid target = InvalidOid;

    // The arguments of register(); for_each_setting() lists them.
    Array<int> key;
    bool history = true;
    std::array<int, stamp_count> stamps;
    const char *open_end = nullptr;
    Interval end_offset{};
    std::optional<TimestampTz> first_valid_from;
    const char *time_zone = nullptr;
    Array<int> overwrite;
    Array<int> overwrite_all;
    Array<int> regenerate;
    Array<int> untracked;
    int order_column = no_column;
    int tiebreak_column = no_column;
    int dated_by = no_column;
    int inferred_column = no_column;
    bool event_time = false;

    // The install script's comments say what these are.
    const char *open_end_iso = nullptr;
    std::array<std::optional<Oid>, companion_count> companions;  // InvalidOid for one that was lost
    std::optional<Oid> inbox;
    Array<int> added_columns;
    int64 found_run = 0;
    Timestamp found_end = DT_NOBEGIN;
    int64 sealed_run = 0;
    Timestamp pruned_end = DT_NOBEGIN;
    int64 rewritten_run = 0;
    int64 untraced_run = 0;
};

// An argument of register(), and the column of the same name that stores it.
struct Setting {
    const char *name;
    bool suits_plain;
    bool suits_events;
};

// Calls `visit` with each setting and its value in each registration. An int is a column.
template <typename Visit, typename... Registrations>
void for_each_setting(const Visit &visit, Registrations &...each) {
    constexpr bool plain = true;
    constexpr bool events = true;
    visit({"key", plain, events}, each.key...);
    visit({"history", plain, events}, each.history...);
    for (int stamp = 0; stamp < stamp_count; ++stamp)
        visit({stamp_arguments[stamp], !plain, stamp != version_stamp && stamp != tombstone_stamp},
              each.stamps[stamp]...);
    visit({"open_end", !plain, events}, each.open_end...);
    visit({"end_offset", !plain, events}, each.end_offset...);
    visit({"first_valid_from", !plain, !events}, each.first_valid_from...);
    visit({"time_zone", plain, events}, each.time_zone...);
    visit({"overwrite", !plain, !events}, each.overwrite...);
    visit({"overwrite_all", !plain, !events}, each.overwrite_all...);
    visit({"regenerate", !plain, events}, each.regenerate...);
    visit({"untracked", plain, events}, each.untracked...);
    visit({"order_column", plain, events}, each.order_column...);
    visit({"tiebreak_column", plain, events}, each.tiebreak_column...);
    visit({"dated_by", !plain, !events}, each.dated_by...);
    visit({"inferred_column", plain, !events}, each.inferred_column...);
    visit({"event_time", !plain, events}, each.event_time...);
}

// InvalidOid while the extension is being dropped.
Oid registration_table();

// After a new library is installed, the catalog is an older release's until ALTER EXTENSION UPDATE. Registrations can
// be read and removed there, and nothing else.
bool catalog_is_current();
void require_current_catalog();

// These see what is committed now, whatever the transaction's snapshot.
// More than one only if another database's registrations were copied in. The caller has locked out register().
Array<Registration> registrations_of(Oid target);
// Or with such an inbox.
Array<Registration> registrations_with_companion(std::span<const Oid> tables);
std::optional<Registration> find_registration(Oid target);
TransactionId writer_of_registration(Oid target);
void save_registration(const Registration &registration);
// The same, for one that was that of the table `from`, which is gone.
void move_registration(Oid from, const Registration &registration);
// Makes this transaction its writer, and lets connections keep what they have cached.
void touch_registration(const Registration &registration);
// Removes its logs too. Returns what was registered.
Array<Registration> remove_registration(Oid target);

}  // namespace mh
