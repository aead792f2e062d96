// A source that is a table which lives on between runs. Most of its rows can be known unchanged without being read.
//
// A stored tuple never changes. Take a run that read the whole source and refused none of its rows, and call a tuple
// old if its writer had ended before that run's snapshot was taken. An old source row and an old live row of one key
// were both seen by that run, which left the target's row in place only because the two were equal. So they still are,
// whatever has happened to other rows since, as long as the same columns are compared in the same way. The run notes
// its horizon in the log, with a digest of all that this depends on.
#pragma once

#include "store/reader.h"
#include "store/target.h"

namespace mh {

class LastingSource {
public:
    // Null unless the prepared `statement` only selects columns of one large table, which `packer` takes as they are.
    static LastingSource *recognize(Target &target, Statement &statement, Packer &packer);
    LastingSource(Target &target, Statement &statement, Packer &packer, PlannedStmt *plan, Oid source);

    double expected_rows() const { return plan_->planTree->plan_rows; }

    // In place of running the statement: hands on the source rows and the live rows that may differ from their
    // partners, and with `finds_missing` the live rows that have none. Gives the number of unchanged rows that it
    // passed over; or nothing, having done nothing, if too little is known.
    std::optional<int64> compare(bool finds_missing, BlockHandler source_rows, StoredRowHandler stored_rows);

    // For the log, if the run has left no source row different from its stored one. Empty if nothing can be said.
    Bytes note() const;

private:
    using Digest = std::array<uint8, PG_SHA256_DIGEST_LENGTH>;
    struct Note {
        FullTransactionId horizon;
        uint64 writer;
        Digest digest;
    };

    Digest take_digest(Relation source) const;
    std::optional<TransactionId> find_horizon(double source_rows) const;
    void pack(TupleTableSlot *stored, TupleTableSlot *selected, BlockHandler handle);

    Target &target_;
    Statement &statement_;
    Packer &packer_;
    PlannedStmt *plan_;
    Oid source_;
    Array<int> selected_;  // for each position in the statement's rows, the source's column
    Digest digest_;
};

}  // namespace mh
