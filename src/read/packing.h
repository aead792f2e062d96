// How the rows of a statement become packed rows of a table. Only numbers, so that it can be sent to a parallel worker.
#pragma once

#include "rows/packed.h"

namespace mh {

struct PackedColumn {
    // From here on, a position stands for NULL.
    static constexpr int first_null_position = MaxTupleAttributeNumber;

    int column;
    int position;  // in the statement's rows
    Toast toast;
    bool compared = true;  // whether a difference in it can be a change

    std::pair<int, int> place() const { return {position, column}; }
};

// Where the statement's rows have the boolean that sets each mark.
struct MarkPositions {
    MarkPositions() { of.fill(no_column); }
    int &operator[](Mark mark) { return of[std::to_underlying(mark)]; }
    bool any() const {
        return std::ranges::any_of(of, [](int position) { return position != no_column; });
    }

    std::array<int, std::to_underlying(Mark::count)> of;
};

inline Array<PackedColumn> only_compared(std::span<const PackedColumn> columns) {
    Array<PackedColumn> compared;
    for (const PackedColumn &packed : columns)
        if (packed.compared)
            compared.push(packed);
    return compared;
}

// What parallel workers send of each row, beside its header and trailer.
enum class Sent : uint8 { values, values_and_fingerprint, fingerprint };

struct PackingRule {
    Oid table = InvalidOid;
    // The columns start with the key. The next `required_order` of them refuse NULL. Of a delete, only the first
    // `identifying_width` are read.
    size_t key_width = 0;
    size_t required_order = 0;
    size_t identifying_width = 0;
    MarkPositions marks = {};

    // For a source. A row that is NULL in all its first `source_width` columns is left out.
    int source_width = 0;
    bool skip_nulls = false;
    int skip_value_position = no_column;  // of a text: the values that equal it are skipped
    int absent_position = no_column;      // of a bytea with a byte for each position: those that are set are skipped
    int snapshot_position = no_column;    // of a time, which goes into the tag; a text is read as a timestamptz

    // For stored rows: the address goes into the tag, and the partition's OID into the trailer.
    int ctid_position = no_column;
    int tableoid_position = no_column;

    Sent sent = Sent::values;
};

struct Packing {
    PackingRule rule;
    Array<PackedColumn> columns;
};

}  // namespace mh
