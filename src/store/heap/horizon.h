// Most rows of a source table that lives on between runs can be known unchanged by their age.
//
// A stored tuple never changes. Take a run that read the whole source and refused none of its rows, and call a tuple
// old if its writer had ended before that run's snapshot was taken. An old source row and an old live row of one key
// were both seen by that run, which left the target's row in place only because the two were equal. So they still are,
// whatever has happened to other rows since, as long as the same columns are compared in the same way. The run notes
// its horizon in the log, with a digest of all that this depends on.
#pragma once

#include "store/heap/tokenizer.h"
#include "store/target.h"

namespace mh {

class Horizon {
public:
    Horizon(const Target &target, Relation source, const TokenRule &rule);

    // That of an earlier run. Invalid if there is none, or if too many rows were written since.
    TransactionId find(Relation source, double source_rows) const;

    // For the log, if this run has left no source row different from its stored one.
    Bytes note() const;

private:
    using Digest = std::array<uint8, PG_SHA256_DIGEST_LENGTH>;
    struct Note {
        FullTransactionId horizon;
        uint64 writer;
        Digest digest;
    };

    TransactionId find_in_log(double source_rows) const;

    const Target &target_;
    Digest digest_;
};

}  // namespace mh
