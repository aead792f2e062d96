// The history columns of a table: which there are, and what they hold for a version.
#pragma once

#include "harness.h"
#include "instant.h"

#include <optional>

// What a model knows of a version besides its data.
struct Lifetime {
    Instant from = 0;
    std::optional<Instant> to;  // empty while it is current
    long long run = 0;
    long long closed_run = 0;
    int number = 1;
    bool tombstone = false;
};

// Zones without daylight saving time, so that a model needs no zone database.
struct Zone {
    std::string name;
    Instant offset = 0;
};

Zone random_zone(Random &random);

struct Layout {
    enum class Origin { added, adopted, named };

    Origin origin = Origin::added;
    // Column names; empty where the role is absent.
    std::string flag = "is_current";
    std::string run = "run_id";
    std::string closed_run = "closed_run_id";
    std::string valid_from = "valid_from";
    std::string valid_to = "valid_to";
    std::string version;
    std::string range;  // in place of valid_from and valid_to
    std::string tombstone;

    std::string flag_type = "boolean";
    std::string tombstone_type = "boolean";
    std::string number_type = "bigint";
    std::string period_type = "timestamptz";
    std::string open_end;
    Instant end_offset = 0;
    std::optional<Instant> first_valid_from;
    Zone zone;
    bool event_time = false;
    // Off where a model does not say which run wrote or closed a version.
    bool exact_runs = true;

    [[nodiscard]] bool has_start() const { return !valid_from.empty() || !range.empty(); }
    [[nodiscard]] bool has_end() const { return !valid_to.empty() || !range.empty(); }
    [[nodiscard]] bool has_period() const { return has_start() && has_end(); }
    [[nodiscard]] bool has_runs() const { return !run.empty() && !closed_run.empty(); }
    // The instant that a period column stands for after `instant` was stored in it.
    [[nodiscard]] Instant as_stored(Instant instant) const;
    [[nodiscard]] bool covers(const Lifetime &lifetime, Instant at) const;
    [[nodiscard]] bool ended_by(const Lifetime &lifetime, Instant at) const;
    // A range column holds no such version.
    [[nodiscard]] bool is_empty_range(Instant from, Instant to) const;
    // Whether `at` is midnight in the session, on a date that the periods would store as another.
    [[nodiscard]] bool is_another_day(Instant at, const Zone &session) const;
    [[nodiscard]] std::string tombstone_text(bool set) const;
    [[nodiscard]] std::string flag_text(bool current) const;

    [[nodiscard]] Lines column_definitions() const;
    [[nodiscard]] Lines register_arguments() const;
    // "column = value", for rows that were current since `from` before the table was registered.
    [[nodiscard]] Lines initial_assignments(Instant from) const;

    // Expressions over the table, and the text that they give for a version.
    [[nodiscard]] Lines select_list() const;
    [[nodiscard]] Lines show(const Lifetime &lifetime) const;

private:
    [[nodiscard]] Instant wall_clock(Instant instant) const;
    [[nodiscard]] std::string open_end_sql() const;
};

Layout random_layout(Random &random, bool event_time);
