// A source that holds many snapshots, while it is read. Most of their rows are the same from one to the next, so each
// distinct row is kept once, with the snapshots that have it.
#pragma once

#include "commands/run/job.h"

namespace mh {

// The distinct values of the snapshot column, numbered from 1 as they are met.
class Snapshots {
public:
    explicit Snapshots(const Job &job);

    uint32 number_of(Datum value);
    size_t count() const { return by_time_.size(); }
    // After the last row. A rank is a place in the order of time, from 0.
    void rank();
    uint32 rank_of(uint32 number) const { return ranks_[number]; }
    TimestampTz time(size_t rank) const;

    // Errors of `body` name the snapshot whose rank `current` then holds, if it holds one.
    void naming_errors(const size_t &current, Work body) const;

private:
    struct Known {
        Moment time;
        uint32 number;
    };

    const Table &table_;
    TimeType type_;
    Array<Known> by_time_;
    Known last_ = {0, 0};
    Array<uint32> ranks_;
    bool is_complete_ = false;
};

class DistinctRows {
public:
    explicit DistinctRows(RowSort &sorted) : sorted_(sorted) {}

    // Each row's tag is the number of its snapshot.
    void add(PackedRows rows);
    // Hands all to the sort. A row can get there more than once, each time with other snapshots.
    void finish();
    // Of a row in the sort. Zeros are padding.
    static std::span<const uint32> snapshots_of(const PackedRow &row) {
        return row.trailer<uint32>().subspan(row.tag / sizeof(uint32));
    }

private:
    struct Slot {
        uint32 hash;
        uint32 row;  // from 1; 0 is free
    };
    struct Sighting {
        uint32 row;
        uint32 snapshot;
    };

    void open_parts();
    void prefetch_equals(PackedRows rows) const;
    void gather(const PackedRow &row);
    bool is_full() const;
    void grow();
    void flush();

    MemoryContext owner_ = CurrentMemoryContext;
    RowSort &sorted_;
    // If memory fills before rows repeat, the rest wait in files. Equal rows share one, and are gathered from there.
    Array<RowSpool *> parts_;
    RowBlock rows_;
    Array<size_t> offsets_;
    Array<Slot> slots_;
    Array<Sighting> sightings_;
};

}  // namespace mh
